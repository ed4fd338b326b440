"""Secrets that a sentence states: `my password is …`, `with the PIN …`."""

import re
from collections.abc import Iterator

from app.skill_format.redaction.names import PASSWORD_WORD, Holds, held_by
from app.skill_format.redaction.values import (
    Span,
    is_plain_english,
    is_secret,
    is_wordy,
    speaks_of_secrets,
)

_VALUE = r"""(?: \\?(?:["'`\u201c\u2018]|\*\*) (?P<quoted>[^\s,.)][^\n]{0,200}?)
        \\?(?:["'`\u201d\u2019]|\*\*) (?!\w)
    | (?P<bare>(?![(\[{])[^\s"'`\\\uff0c\u3002]{3,200}+) )"""
_STATED = re.compile(
    rf"""(?P<name> {PASSWORD_WORD} | pwd? | (?<=,[ ])pass | secret | token
                 | (?:api|access|secret|license)[ ]key
                 | pin(?:[ ](?:code|number))? | cv[vc] | otp | security[ ]code )
    (?: (?P<owner> [ ](?:for|of|on|to)(?:[ ][\w@.'\u2019-]{{1,60}}+){{1,4}}? )?
        (?P<verb> [ ](?:is|was|(?:should|will|must)[ ]be|to|as|ist|es|est|é)
                  (?:[ ](?:now|still))?:?[ ]
                | (?(owner):[ ]|(?!)) | [ ]?[是为は][:\uff1a]?[ ]? )
      | [ ] )
    (?={_VALUE})""",
    re.VERBOSE,
)
_LOGIN_PAIR = re.compile(
    rf"""(?:log[ -]?in|sign[ -]?in|credentials|creds) (?:[ ](?:with|as|using|are|is))? :?[ ]
    [\w.@+-]{{2,60}}+ (?:[ ]?/[ ]?|:) (?={_VALUE})""",
    re.VERBOSE,
)
_VALUE_FIRST = re.compile(
    rf"(?<!\S){_VALUE}[ ](?:as|is)[ ](?:(?:the|my|your|our)[ ])(?:new[ ])?(?:{PASSWORD_WORD})\b",
    re.VERBOSE,
)
_MENTION = re.compile(PASSWORD_WORD)
_INTRODUCES = re.compile(
    r"\b(?:(?:with|using|enter|type)(?: the| my)?|use the"
    r"|(?:user(?:name)?|login|e-?mail|as|account):? \S+(?:,| and|, and)(?: the)?) $"
)
_CLAUSE_ENDS = re.compile(
    r"[.,;!]?(?:\s*$|\s*\n|\\n|[\"')])|[.,;] | (?:and|then|but|so|as|is|please)\b"
)
_NOT_A_WORD = re.compile(r"(?=.*[A-Za-z])(?:.*\d|.*\w[!@#$%^&*+?~]\w|.*[a-z][!#$%]{2})|\d{4,}$")
_AMOUNT_OR_CODE = re.compile(
    r"\d+(?:-\w+|[a-z]{1,3}|\+)|[\w.]*[({\[=<>|][\w.,=(){}\[\]<>|/]*|[\w-]+(?:[./][a-z_]\w*)+"
)


def find_stated(text: str, lower: str) -> Iterator[Span]:
    for match in _STATED.finditer(lower):
        before = lower[max(0, match.start() - 70) : match.start()]
        if before[-1:].isascii() and before[-1:].isalpha():
            continue
        holds = Holds.DIGITS if match["name"].startswith("pin") else held_by(match["name"])
        says_so = match["verb"] not in (None, " to ", " as ") or _INTRODUCES.search(before)
        is_changed = match["verb"] == " to " and re.search(r"\bset |change|update", before)
        if holds and (span := _stated(text, match, holds, plainly=bool(says_so or is_changed))):
            yield span
    for match in _LOGIN_PAIR.finditer(lower):
        if span := _stated(text, match, Holds.PASSWORD, plainly=match[0].endswith(" / ")):
            yield span
    for match in _VALUE_FIRST.finditer(lower) if _MENTION.search(lower) else ():
        is_used = lower.endswith(("use ", "enter ", "with "), 0, match.start())
        if span := _stated(text, match, Holds.PASSWORD, plainly=is_used or " is my " in match[0]):
            yield span


def _stated(text: str, match: re.Match[str], holds: Holds, *, plainly: bool) -> Span | None:
    """A plain word counts only as a password, and only if the sentence `plainly` states one."""
    start, end = match.span("quoted" if match["quoted"] else "bare")
    value = text[start:end] if match["quoted"] else text[start:end].rstrip(".,;:?)*")
    span = start, start + len(value)
    if holds is Holds.KEY and is_wordy(value):
        return None
    if not is_secret(holds, value):
        return None
    if holds is Holds.DIGITS:
        return span
    if match["quoted"]:
        is_code = "`" in text[start - 1 : start] and (
            _AMOUNT_OR_CODE.fullmatch(value) or "_" in value
        )
        return None if is_code and not _NOT_A_WORD.match(value) else span
    if _AMOUNT_OR_CODE.fullmatch(value):
        return None
    if _NOT_A_WORD.match(value):
        return span if len(value) >= (4 if plainly else 6) else None
    is_word = len(value) >= 5 and not is_plain_english(value.rstrip("!"))
    is_name = "_" in value or (speaks_of_secrets(value) and not value.islower())
    if plainly and holds is Holds.PASSWORD and is_word and not is_name:
        return span if _CLAUSE_ENDS.match(text, span[1], span[1] + 40) else None
    return None
