"""The parts of a description that say what a skill is not for.

"Do not use for spreadsheets" holds the word "spreadsheets", so a search that read it like the rest
would offer the skill for exactly the task that its author ruled out.
"""

import re
from typing import NamedTuple

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+|(?<=[\u3002\uff01])")
# A cue counts only at the start of a clause: "fix pages that do not load for users" has none.
_CLAUSE_START = r"(?:^|[;:,(|\u2014\u2013\uff0c\uff1b]|\s-+\s|\s(?:but|and)\s|\n)[\s*_\"'-]{0,8}"
_THE_SKILL = r"(?:this skill|the skill|this|it)"
_USE = r"(?:use|trigger|invoke|activate|load|apply)"
_NOT = r"(?:do not|don['\u2019]?t|never|(?:should|must) ?n[o'\u2019]t(?: be)?)"
_CUES = (
    rf"(?:{_THE_SKILL} )?{_NOT}\W+{_USE}(?:d|ed)?(?: {_THE_SKILL})?"
    r"(?=\W*:|\W+(?:for|when\w*|if|to|on|in|with|as|during|unless)\b)",
    rf"(?:{_THE_SKILL}(?: is|'s) )?(?:not|never)\W+"
    r"(?:(?:intended|meant|designed|suitable|suited|to be used|used|applicable) (?:for|to)|for)\b",
    rf"{_THE_SKILL} (?:does ?n[o'\u2019]t|cannot|will not)\b",
    r"(?:does ?n[o'\u2019]t|cannot) (?:cover|handle|support|apply|include|do|trigger)\b",
    rf"(?:skip|avoid)(?: using)?(?: {_THE_SKILL})? (?:for|when|if)\b",
    r"(?:except (?:for|when)|excludes|excluding)\b",
    r"(?:when not to use|exclusions?|out of scope|anti-triggers?|negative triggers?|skip)\W*:",
    r"不适用于?|不适合|(?:不要|请勿|不能|不)用于",
    r"(?:не (?:использ\w+|подходит|предназначен\w*)(?: для)?|не для|nicht (?:verwenden )?für)\b",
    r"(?:no (?:usar|utilizar) para|não us[ae]r? para|ne pas utiliser pour)\b",
)
_CUE = re.compile(rf"{_CLAUSE_START}(?:{'|'.join(_CUES)})", re.IGNORECASE)
# A clause that sends the reader to another skill is an exclusion from its first word on.
_OTHER_SKILL = r"(?:the )?(?:`|[\w/@]+-\w|[\w/@]+ skill\b)"
_REFERRAL = re.compile(
    r"(?:^|[;(\u2014])\s*(?=(?:"
    rf"for [^;]{{1,200}}?\W(?:see\b|(?:use|prefer) {_OTHER_SKILL})"
    rf"|see {_OTHER_SKILL}"
    r"|(?:(?:for|if|when|to) [^;]{1,200}?\W)?(?:use|prefer|try) [^;,(]{1,60} instead\b(?! of)"
    r"))",
    re.IGNORECASE,
)
# Inside a sentence, an exclusion ends where the text turns back to what the skill is for.
_RESUMES = re.compile(
    rf"(?:[;,:\n\u2014]|\s-+\s)\s*(?:but |only |instead,? )?{_USE}s?"
    rf"(?: {_THE_SKILL})?(?: only)?(?: (?:for|when|to|on)\b|:)",
    re.IGNORECASE,
)
# The search for cues starts again after each one, so its time could grow as the square of this.
_MAX_CHARACTERS = 4000
_BRACKET = re.compile(r"[()]")


class Description(NamedTuple):
    purpose: str
    # Empty if the description rules nothing out.
    exclusion: str


def split_description(description: str) -> Description:
    kept, excluded = [], []
    for sentence in _SENTENCE_END.split(description[:_MAX_CHARACTERS]):
        rest = sentence
        while found := [cue for cue in (_CUE.search(rest), _REFERRAL.search(rest)) if cue]:
            cue = min(found, key=lambda match: match.start())
            end = _end_of_exclusion(rest, cue)
            kept.append(rest[: cue.start()])
            excluded.append(rest[cue.end() : end].strip(" :,"))
            rest = rest[end + 1 :]
        kept.append(rest)
    if not any(excluded):
        return Description(description, "")
    return Description(
        " ".join(filter(None, kept)) + description[_MAX_CHARACTERS:], " ".join(excluded)
    )


def _end_of_exclusion(sentence: str, cue: re.Match[str]) -> int:
    """At the bracket that closes around the cue, where the purpose resumes, or at the end."""
    resumes = _RESUMES.search(sentence, cue.end())
    end = resumes.start() if resumes else len(sentence)
    depth = 0
    for bracket in _BRACKET.finditer(sentence, cue.end(), end):
        depth += 1 if bracket[0] == "(" else -1
        if depth < 0:
            return bracket.start()
    return end
