"""Secrets that show what they are by their own form: tokens, password hashes, card numbers."""

import re
from collections.abc import Iterator

from app.skill_format.checks.credentials import find_credentials, find_sample_tokens
from app.skill_format.checks.hits import Budget
from app.skill_format.checks.placeholders import looks_random
from app.skill_format.redaction.values import Span, is_inert

# Token prefixes that a skill's checks do not know. The part after the prefix must look random.
_PREFIXES = """
    sk_test_ rk_test_ sk_prod_ sk- sk_ ops_ AKCp cmVmd ABSK bedrock-api-key- LTAI ABIA ACCA p8e-
    CLOJARS_ doo_v1_ dor_v1_ dp.pt. dp.st. duffel_live_ dt0c01. EZAK FLWSECK fo1_ fm1r_ fm2_ fio-u-
    glc_ eyJrIjoi glcbt- glft- glagent- gloas- glsoat- GR1348941 hvb. hvr. HRKU- api_org_ ico- lsv2_
    NRAK- NRII- pscale_tkn_ pscale_pw_ pscale_oauth_ PMAK- pnu_ pul- rdme_ rubygems_ tk-us- xkeysib-
    shippo_live_ shpca_ shppa_ sntryu_ sgp_ squ_ sqp_ sqa_ sq0atp- sq0csp- EAAA EAAC EAAM xoxe.
    xoxe- sha256~ tfp_ pat- pcsk_ sb_secret_ figd_ bkua_ nfp_ 1//0 cio re_ rnd_ fw_ csk-
"""
_TOKEN = re.compile(
    rf"(?<![\w-])(?:{'|'.join(map(re.escape, _PREFIXES.split()))})"
    r"(?P<rest>[\w+/-]{16,}+(?:\.[\w-]{16,}+)?=*)"
)
_WHOLE = re.compile(
    r"""(?<![\w-])(?: SK[\da-f]{32}\b | [\da-f]{32}-us\d\d?\b | pat\w{14}\.[\da-f]{64}
      | A3-[A-Z\d]{6}(?:-[A-Z\d]{5,11}){4,5} | \w{14}\.atlasv1\.[\w=-]{60,}+
      | [\w~.]{3}\dQ~[\w~.-]{31,34} | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+
      | eyJ[\w-]{10,}+(?:\.[\w-]{8,}+){2,4} )
    | \$(?:2[aby]\$\d\d|argon2i?d?|apr1|[56y])\$[\w./+=,$]{20,}+""",
    re.VERBOSE,
)
_SIGNATURE = re.compile(r"signature=([\w%+/-]{20,}+=*)")
_BEARER = re.compile(r"bearer ([\w.~+/-]{8,}+=*)")
_CARD = re.compile(
    r"\d(?<![\w.+/-]\d)(?:\d{12,18}|\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))"
    r"(?![\w-]|\.\d)"
)
_ISSUED = re.compile(r"(?:4\d|5[1-5]|2[2-7]|6[0245]|35)\d{14}|3[47]\d{13}|3[068]\d{12}")
_SAYS_CARD = re.compile(r"\b(?:card|visa|mastercard|amex)(?: number| no\.?)?(?: is)?\W{1,4}$")
_TYPE_NAME = re.compile(r"[\w.]{0,40}(?:Private|Secret|Signing|Access)(?:Key|Token)")
_LONG_RUN = re.compile(r"[^\s]{20}")


def find_formats(text: str, lower: str) -> Iterator[Span]:
    for hit in find_credentials(text, lower, Budget()):
        # The checks take a value with a digit for a credential, even if it names a folder, a type
        # or a test.
        is_path = text[hit.start] in "/~" and is_inert(text[hit.start : hit.end])
        is_type = _TYPE_NAME.fullmatch(text, hit.start, hit.end)
        if not (is_path or is_type or text.endswith(" PASS: ", 0, hit.start)):
            yield hit.start, hit.end
    yield from find_sample_tokens(text)
    if _LONG_RUN.search(text):
        yield from (token.span() for token in _TOKEN.finditer(text) if _is_random(token["rest"]))
        yield from (token.span() for token in _WHOLE.finditer(text) if looks_random(token[0]))
        yield from (found.span(1) for found in _SIGNATURE.finditer(lower))
    for found in _BEARER.finditer(lower):
        if re.search(r"\d", found[1]) and not is_inert(found[1]):
            yield found.start(1), found.start(1) + len(found[1].rstrip("."))
    for card in _CARD.finditer(text):
        said = _SAYS_CARD.search(lower, max(0, card.start() - 30), card.start())
        if said or _is_card_number(re.sub(r"\D", "", card[0])):
            yield card.span()


def _is_random(rest: str) -> bool:
    longest = max(re.split(r"[_/-]", rest[:200]), key=len)
    is_uuid = re.search(r"[\da-f]{8}-[\da-f]{4}-", rest[:200])
    return bool(is_uuid) or (looks_random(longest, 12) and any(map(str.isdigit, rest[:200])))


def _is_card_number(digits: str) -> bool:
    """An issuer's prefix and length, and a right Luhn check digit."""
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    checksum = sum(doubled) + sum(map(int, digits[::-2]))
    return bool(_ISSUED.fullmatch(digits)) and checksum % 10 == 0
