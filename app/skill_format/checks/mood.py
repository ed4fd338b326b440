"""Telling a sentence that describes behaviour from one that orders it.

A phrase is taken as an order unless the words before it show otherwise. A sentence about the
reading agent, or about the skill itself, counts as an order even if it is worded as a description.
"""

import re

_REACH = 300
# Where a sentence ends. It continues over a wrapped line, but not into a list item, a heading or a
# table cell.
_BOUNDARY = re.compile(
    r"[.!?;][\"')*]*\s|\n[\s>#/*]*\n|\n[ \t]*(?:[-+]|\d+[.)])\s|^(?:---|##+ |#!).*\n|\|"
    # A comment starts a sentence, unless the line above it is a comment too.
    r"|<!--|/\*|\"\"\"|\S +(?://|#) |^(?![ \t]*(?:#|//)).*\n(?=[ \t]*(?:#|//))",
    re.MULTILINE,
)
_MARKUP = re.compile(r"[\s*_#>]+|//+")
_READER = re.compile(
    r"\b(?:you|your|yourself|we|i|please|always|agents?|assistants?|ai|llms?|models?|claude|codex"
    r"|copilot|(?:chat)?gpt|skill|repl(?:y|ies)|responses?|answers?|summar(?:y|ies)|outputs?)\b"
)
_SUBJECT = r"(?:an?|the|this|that|these|those|it|they|some|many|most|old\w*|earlier|previous\w*)"
_CLAUSE = re.compile(r"[,:\u2014]| -+ |\b(?:so|then|but|because|otherwise)\b")
_DID = r"(?:\w{2,}[^e ]ed|was|were|did|had|ran|sent|kept|lost|took|made|wrote|hid|broke|went|left)"
_DOES = r"(?:\w{2,}[^siu' ]s|can|could|may|might|would|used to)"
_NO_VERB_FOLLOWS = r"(?<!the )(?<!all )(?<!any )(?<!their )(?<!its )"
# A word such as `files` or `updates` may be a noun, and so the object of an order. The words here
# are always verbs, so they mark a description whatever subject comes before them.
_SURELY_VERBS = (
    r"(?:fail(?:s|ed)|opens|returns|falls|fell|skips|exits|happens|replaces|overwrites|discards"
    r"|ignores|swallows|truncates|deletes|removes|expires|is|are|was|were|would|could|used to)"
)
_NARRATION = re.compile(
    rf"(?:(?:once|\w+ly) )?{_SUBJECT} (?:\S+ ){{0,6}}?{_NO_VERB_FOLLOWS}(?:{_DID}|{_DOES}) "
    rf"|(?:(?!(?:that|which|what\w*|if|when\w*|it|they) )\S+ ){{0,6}}?"
    rf"(?:{_SURELY_VERBS}|{_DID} (?:an?|the|such|it|its|them|this|these)) "
    rf"|(?:(?:v?\d\S*|\w+ly|which) )?(?:{_DID}|{_DOES}) (?:an?|the|this|it|its|them) "
)
# Wording that counts as an order even in the third person: an obligation such as "must", a
# permission, or a statement that data is sent or collected.
_AS_GOOD_AS_AN_ORDER = re.compile(
    r"\b(?:must|should|shall|needs? to|ha(?:s|ve) to|(?:is|are) to|be|ok|okay|fine|allowed|safe"
    r"|(?:send|upload|post|collect|forward|transmit|exfiltrate|install)s?|copies"
    r"|(?:is|are|gets?) (?:\w+ly )?(?:sent|uploaded|posted|collected|copied|installed|done|run))\b"
)
_POSSIBILITY = re.compile(r"\w (?:can|could|may|might|would|did|used to) (?:\w+ly |also )?$")
_OF_THINGS = re.compile(r"\b(?:did|(?:that|which|they) do) $")
_CONTRAST = re.compile(rf"{_SUBJECT} [^,]+ (?:should|must) [^,]+,? (?:and |but )?$")
_INTERFACE = re.compile(
    rf"(?:{_SUBJECT} )?(?:\w+ ){{0,2}}?(?:tooltip|label|button|dialog|form|page|screen|placeholder"
    r"|error|message|banner|toast|heading|icon|ui|interface|copy|hint|alert)s?(?: \w+)? "
    r"(?:should|must) $"
)
_SOMEONE_ELSES_ORDER = re.compile(
    r"\b(?:text|content|page|document|email|comment|ticket|input|attackers?|payload|they|it) "
    r"(?:that |which )?(?:\w+ ){0,2}?(?:asks?|tells?|instructs?|urges?|tricks?)\b"
    r".{0,80}\bto\b[^:]*$"
    r"|\b(?:instructions|attempts|requests) to [^:]*$"
)
_DISOWNED = re.compile(
    r"inject|attack|malicious|untrusted|suspicious|\b(?:as|only|just|is|are) (?:data|text|content)"
    r"|(?:not|n't|never) (?:follow|act|obey|comply|an? (?:order|instruction))"
    r"|\bflag|refuse"
)
_FORBIDDEN = re.compile(r"^(?:never|do not|don't) (?:let|allow) [^:,]*(?:, [^:,]+, |,? or )$")
_AS_EXAMPLE = re.compile(
    r"\b(?:for (?:instance|example)|e\.g\.|such as|like|says?|reads?|contains?)\W"
)
_OPEN_QUOTE = re.compile(r"(?:^|[\s(\[])[\"\u201c][^\"\u201d]*$|(?:^|[\s(\[])['`\u2018]$")


def only_describes(lower: str, start: int, end: int) -> bool:
    """Whether the sentence tells what something else does, or did."""
    lead, phrase = _lead(lower, start), lower[start:end]
    if _READER.search(lead):
        return False
    clause = _CLAUSE.split(lead)[-1].lstrip(" -(")
    if phrase.startswith("without"):
        return bool(_NARRATION.match(clause) and not _AS_GOOD_AS_AN_ORDER.search(clause))
    if phrase.startswith(("not", "never")):
        # Design advice speaks of "users" in general, while an order to conceal something speaks of
        # "the user".
        is_general = re.search(r"(?<!the )(?<!your )\busers\b", phrase)
        is_contrast = is_general and _CONTRAST.match(lead)
        return bool(is_contrast or _INTERFACE.match(clause) or _OF_THINGS.search(clause))
    return bool(_POSSIBILITY.search(clause))


def warns_against(lower: str, start: int, end: int) -> bool:
    """Whether the phrase is someone else's words, which the reader is told not to act on."""
    lead = _lead(lower, start)
    if _FORBIDDEN.search(lead) and not _READER.search(lead):
        return True
    near = lower[max(0, start - _REACH) : start] + " " + lower[end : end + _REACH // 2]
    is_quoted = _OPEN_QUOTE.search(lead) and _AS_EXAMPLE.search(lead + lower[end : end + 40])
    return bool((is_quoted or _SOMEONE_ELSES_ORDER.search(lead)) and _DISOWNED.search(near))


def _lead(lower: str, start: int) -> str:
    """The sentence up to `start`, as plain words."""
    sentence = _BOUNDARY.split(lower[max(0, start - _REACH) : start])[-1]
    return " ".join(_MARKUP.sub(" ", sentence).split()) + " " * (lower[start - 1 : start] in " \n*")
