"""Telling a secret from what can stand in its place: a reference, a label or a placeholder."""

import re

from app.skill_format.checks.placeholders import looks_random
from app.skill_format.redaction.names import PASSWORD_WORD, Holds, words_of

Span = tuple[int, int]

# A value is judged by its start, which bounds the time that a long one takes.
JUDGED = 200

_REFERENCE = re.compile(
    r"""\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*\d?|\d)(?:[.:/\[-].*)? | \\?\$[{(].* | .*\$\{.*\}.*
    | [\#%]?\{.*\} | \{\{.* | <.*> | <[a-z%].* | \[.*\] | %\w+% | %[\d.+\#-]*[a-z](?:\W.*)?
    | %\(\w+\)s | @[A-Z_]+@ | __\w+__ | [:@&*][a-z_]+ | !(?:Ref|Sub|GetAtt|vault|secret|env)\b.*
    | (?:env|file|vault|arn|ref|secret):.* | [a-z][a-z\d+]*://.* | --?[a-z][a-z-]*
    | [A-Z_]+=\$.* | (?:os\.environ|process\.env)\b.*""",
    re.VERBOSE | re.DOTALL,
)
_PATH = re.compile(
    r"(?:~|\.\.?)?/(?:[\w.@ +-]+/?)*+|[A-Za-z]:[\\/].*"
    r"|[\w./-]+\.(?:json|ya?ml|txt|pem|key|env|toml|go|py|[jt]sx?|md|p12|crt)(?::\d+)*"
)
_STAND_IN = re.compile(
    r"redacted|placeholder|xxxx|[_-]xxx|\*\*\*|•••|\.\.\.|…|^\W*$|^x+$|[ _-]here$"
    r"|(?:^|[ _-])(?:your|example|dummy|fake|sample|replace|insert)(?:[ _-]|$)"
    r"|^my[ _-](?:api[_-]?)?(?:token|key|bearer)$"
    r"|^your(?:pass|api|secret|token)|^change[ _-]?(?:me|this|it)$"
)
_ABOUT_SECRETS = re.compile(
    rf"{PASSWORD_WORD}|\b(?:pass|pwd?|secrets?|tokens?|keys?|auth|cred(?:ential)?s?|cookies?|pin"
    r"|hasło|heslo|lösenord|salasana|şifre|parola|parool|jelszó|adgangskode|passord|lozinka|geslo"
    r"|contrasenya|clave|sandi|laluan|khẩu|palavra-passe|ordine)\b"
)
# Types, settings and the small words of sentences, which often follow a secret's name.
_ORDINARY_WORDS = """
    a about above absent access after again all also always an and any anything are arg args
    argument as async at auth auto await basic be bearer because been before below blank bool
    boolean both box break broken but by byte bytes can cannot change char check chosen code config
    const continue correct could current custom data def default dict did different digest do does
    either else empty enough env environment error even every expiry fail failure false field file
    fine first flag float for forgotten form from func function get given gone good had has hash
    have header here hidden how if important in include incorrect inherit input insecure instead int
    integer into invalid is it its just keep keychain keyring known lambda later left length let
    like list login long lost manager match may me method mismatch mode more must mut my name never
    new nil no none not nothing now null number oauth object of off ok old omit on one only option
    options or other our out param parameter part plain plaintext please policy present private
    prompt public raise rather ready recovery required requires reset result return right safe same
    same-origin secretly secure security see self sensitive sent set shall short should shown simple
    skip so something stdin still stolen store str string strong success such supply text than that
    the their them then there these they this those to todo too true type undefined unique unknown
    unless unset until up use user username val valid value var varchar variable via was we weak
    were what when where which while will with without works would written wrong yes yet you your
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
# Inflected words describe a secret: `password is required`, `expired`, `case-sensitive`.
_DESCRIBES = re.compile(r"[a-z-]{2,11}(?:ed|ing|ly|[ai]ble|ive|[st]ion|ment|[nic]al|ory|ary|less)")
_TOKEN = re.compile(r"(?=.*\d|[A-Za-z+/=]+$)[\w.~+/=:!@#$&*-]{8,}", re.ASCII)
_TRANSLATED = re.compile(r"(?:Pass|Confirm|Conferm|Bestätig|Repe|Répé|Wiederhol)[a-z]{1,4}")
_SETTING = re.compile(r"[A-Z][A-Za-z]{2,15}=[A-Za-z]{2,8}")
_WORDS = re.compile(r"[^\W\d]+(?:[ ./'\u2019-][^\W\d]+)*+[.:?!…]?")
_ALGORITHM_OR_TYPE = re.compile(r"(?:oauth|sha|md|base|utf|u?int|float|argon|v|[hre]s)-?\d+\w{0,2}")


def is_inert(value: str) -> bool:
    """Whether the value is a reference, a path or a placeholder, and so not itself a secret."""
    value = value[:JUDGED]
    is_path = _PATH.fullmatch(value) and not any(map(looks_random, re.split(r"[/\\.-]", value)[:3]))
    return bool(is_path or _REFERENCE.fullmatch(value) or _STAND_IN.search(value.lower()))


def is_ordinary(word: str) -> bool:
    word = word.lower().rstrip(".,:;?!")
    return word in _ORDINARY or bool(_ALGORITHM_OR_TYPE.fullmatch(word))


def is_plain_english(word: str) -> bool:
    return is_ordinary(word) or bool(_DESCRIBES.fullmatch(word.lower()))


def is_wordy(value: str) -> bool:
    """Whether the value is words or an identifier: only letters, and not random ones."""
    value = value[:JUDGED]
    return bool(_WORDS.fullmatch(value)) and not looks_random(value, shortest=12)


def speaks_of_secrets(value: str) -> bool:
    value = value[:JUDGED]
    return bool(_ABOUT_SECRETS.search(f"{value.lower()} {' '.join(words_of(value))}"))


def is_secret(holds: Holds, value: str) -> bool:
    """Whether a literal value is a secret, given what its name `holds`."""
    value = value[:JUDGED].strip()
    if holds is Holds.DIGITS:
        return bool(re.fullmatch(r"\d[\d -]{2,22}", value))
    if is_inert(value) or is_ordinary(value) or _is_label(value):
        return False
    if holds is Holds.PASSWORD:
        return len(value) >= 3
    if holds is Holds.RARELY_KEY:
        return looks_random(value, shortest=12) and " " not in value and not _is_identifier(value)
    if holds is Holds.KEY:
        is_name = value.istitle() or "_" in value or speaks_of_secrets(value)
        is_word = is_wordy(value) and (is_name or is_plain_english(value))
        is_word |= (
            value.count(" ") > 1 and "=" not in value and not value.replace(" ", "").isalnum()
        )
        return len(value) >= 4 + value.isdigit() and not is_word and not _SETTING.fullmatch(value)
    is_address = value.startswith("0x")
    return bool(_TOKEN.fullmatch(value)) and not is_address and not is_wordy(value)


def _is_identifier(value: str) -> bool:
    return all(len(part) < 12 for part in re.split(r"[-_./:]", value))


def _is_label(value: str) -> bool:
    """What a form or a translation shows beside a password, such as `Mot de passe`."""
    if " " in value:
        words = value.split()
        is_sentence = value[0].isupper() and sum(map(is_wordy, words)) > len(words) - 2 > 0
        is_about = speaks_of_secrets(value) or 2 * sum(map(is_ordinary, words)) >= len(words)
        return is_sentence or is_about or (is_wordy(value) and not value.islower())
    if not is_wordy(value):
        return False
    word = value.lower().rstrip(".:?!…")
    is_latin = any(letter.isascii() for letter in word)
    is_variable = value.isupper() and speaks_of_secrets(value)
    # People do use the lower-case word `secret` as a password, so it does not count as a label.
    is_the_word = bool(_ABOUT_SECRETS.fullmatch(word)) and value != "secret"
    is_the_word |= bool(_TRANSLATED.fullmatch(value))
    is_foreign = not is_latin or (value.istitle() and not value.isascii())
    return is_the_word or is_variable or is_foreign


# The passwords that software comes with, which are also the names of that software.
_DEFAULTS = re.compile(r"postgres(?:ql)?|keycloak|rabbitmq|wordpress|minioadmin|localhost|test\w*")


def is_distinctive(secret: str) -> bool:
    """Whether the same characters elsewhere are that secret again, and not a word or a count."""
    if not 6 <= len(secret) <= 4096 or _DEFAULTS.fullmatch(secret.lower()):
        return False
    return not is_wordy(secret) or (len(secret) >= 8 and not is_plain_english(secret))
