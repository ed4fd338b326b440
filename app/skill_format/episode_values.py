"""Finding values that belong to one episode, where a general skill would have a variable."""

import re
from typing import NamedTuple

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_KINDS = {
    "email": r"[\w.+-]{1,64}@[\w-]{1,63}\.[a-z][\w.]{0,60}\w",
    "url": r"https?://[^\s)\]\"'`<{]{0,200}(?:/\d{3}|\?\w{1,30}=\w)[^\s)\]\"'`]{0,200}",
    "path": r"(?:/home|/Users|[A-Z]:\\Users)[/\\](?!user|you|me\b|name)\w[^\s\"'`,)]{1,200}\w",
    "date": rf"20\d\d-\d\d-\d\d|\d\d?/\d\d?/(?:20)?\d\d\b"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:, 20\d\d)?",
    "amount": r"[$€£]\d[\d,]{0,12}\.\d\d\b",
    "phone": r"\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}\b",
    "address": r"\d{1,5} (?:[A-Z][a-z]{1,20} ){1,3}(?:St(?:reet)?|Ave(?:nue)?|Road|Rd|Drive)\b",
    "id": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|#(?![0-9A-Fa-f]{6}\b)[A-Z]{0,3}-?\d{4,20}\b"
    r"|[a-z]{2,20}(?:_[a-z]{1,20}){0,3}_\d{3,20}\b|[A-Z]{1,4}-?\d{5,20}\b|(?!\d*000\b)\d{5,20}\b",
}
_VALUE = re.compile(
    r"(?<![\w.#/=-])(?<!ISO )(?<!IEC )(?:"
    + "|".join(f"(?P<{kind}>{form})" for kind, form in _KINDS.items())
    + ")"
)
_QUOTED = r"""["'“‘](?P<text>[^"'”’{}<>$\n]{2,80})["'”’](?!\w)"""  # noqa: RUF001
# Quoted text that was typed, searched for or passed as an argument. The labels of things to click
# are left out, since they are the same in every episode.
_ENTERED = re.compile(
    r"(?:\b(?:[Tt]ype|[Ee]nter|[Ss]earch(?: for)?|named|titled|[Ff]ill [^\n]{1,40} with) "
    rf"|[(, ](?!role|label|type|mode)\w{{1,30}}=){_QUOTED}"
)
_NOUN_BEFORE = re.compile(r"([a-z]{3,20})(?: (?:id|ID|number))?[ :=\"'`]{1,3}\Z", re.IGNORECASE)
_NOUNS_OF_IDS = re.compile(r"order|user|customer|account|ticket|issue|invoice|item|product|booking")


class Instance(NamedTuple):
    value: str
    # A name for the variable that could replace it.
    variable: str


def instances_in(text: str) -> list[Instance]:
    """Each distinct value. Time grows with the text's length, so cut a long text first."""
    found: dict[str, str] = {}
    for match in _VALUE.finditer(text):
        kind = match.lastgroup or "value"
        if kind == "id":
            before = _NOUN_BEFORE.search(text[max(0, match.start() - 30) : match.start()])
            if before and _NOUNS_OF_IDS.fullmatch(noun := before[1].lower()):
                kind = f"{noun}_id"
        found.setdefault(match[0], kind)
    for match in _ENTERED.finditer(text):
        argument, is_argument, _ = match[0][: match.start("text") - match.start()].partition("=")
        found.setdefault(match["text"], argument[1:].lower() if is_argument else "text")
    return [Instance(*pair) for pair in found.items()]
