"""Advice for a skill that is unlikely to help with any task but the one that it came from."""

import re
from collections import Counter

from app.skill_format.episode_values import Instance, instances_in
from app.skill_format.model import Notice, Package
from app.skill_format.workflows import step_line
from app.text import quoted

# Only this many characters are read, since a skill that copies one episode shows that early.
_CHARACTERS_READ = 2000
_MAX_LISTED = 5
_MIN_IN_DESCRIPTION = 2
_MIN_IN_ALL = 3
_MIN_PERSONAL = 4
_MAX_WORDS_PER_VALUE = 25
# An errand is one action that a description names, such as "log in". A description longer than this
# lists what the skill can do, and is not searched for a sequence of errands.
_MAX_ERRAND = 400
_MAX_STAGES = 12
_MIN_COPIED_STEPS = 6
# How many errands make a whole task, with no, one, or more words such as "then" among them.
_MIN_ERRANDS = (5, 4, 3)

_CODE_BLOCK = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.DOTALL | re.MULTILINE)
_MARKUP = re.compile(r"<[a-z][^<>]*>|!\[[^][]*\]\([^()]*\)")
_TRIGGERS = re.compile(r"\b(?:use (?:\w+ ){0,2}when|triggers?)\b", re.IGNORECASE)
_THEN = r"\b(?:then|afterwards?|after that|finally|lastly)\b"
_SEQUENCE = re.compile(_THEN, re.IGNORECASE)
_CLAUSE_END = re.compile(rf"[,;:.] |\band\b|{_THEN}", re.IGNORECASE)
_ERRAND = re.compile(
    r"(?:log|sign) ?(?:in|on|out)\b|check ?out\b|(?:add|book|buy|cancel|change|check|choose|click"
    r"|commit|compare|confirm|copy|create|delete|deploy|download|e-?mail|enter|exchange|export|fill"
    r"|filter|find|get|go|look|move|navigate|notify|open|order|pay|pick|place|post|push|refund"
    r"|return|run|save|search|select|send|sort|submit|update|upload|write) \S",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"(?:I|I'm|I'd|My|Please|(?:Can|Could|Would) you|(?:Tell|Show|Give|Get|Find) me) "
    r"|(?:What|Which|Who|How (?:many|much|long))\b.*\?\Z"
)
_ITEM = re.compile(r"^(?:[-*]|(?:Step )?\d+[.):]) ", re.MULTILINE)
_PROCEDURE = re.compile(r"^[-* ]*Procedure:(.*)", re.MULTILINE)
_ARROW = re.compile("→|->")


def generality_notices(package: Package) -> list[Notice]:
    values = _instance_values(package)
    return [notice for notice in (_whole_task(package, bool(values)), values) if notice]


def _whole_task(package: Package, has_values: bool) -> Notice | None:
    opening = package.body[:_CHARACTERS_READ]
    procedure = _PROCEDURE.search(opening)
    stages = [stage.strip() for stage in _ARROW.split(procedure[1])] if procedure else []
    errands = _errands(package.description)
    is_request = len(package.description) <= _MAX_ERRAND and _REQUEST.match(package.description)
    # A manual has many steps too. They suggest a copied episode only together with one user's
    # request, or with one episode's values.
    is_a_copy = (has_values or is_request) and len(_ITEM.findall(opening)) >= _MIN_COPIED_STEPS
    if not (package.granularity == "task" or errands or is_a_copy or len(stages) > _MAX_STAGES):
        return None
    parts = errands or stages
    more = ", …" if len(parts) > _MAX_LISTED else ""
    listed = ", ".join(quoted(part, 50) for part in parts[:_MAX_LISTED]) + more
    return Notice(
        "whole_task",
        "It covers a whole task, and whole tasks seldom recur. Split it into one skill for each "
        f"sub-task{f': {listed}' if len(parts) > 1 else ''}. A workflow can then call them.",
    )


def _errands(description: str) -> list[str]:
    """The actions in a description that names several to do in sequence. Otherwise it is empty."""
    if len(description) > _MAX_ERRAND:
        return []
    # What follows "Use when" is a list of alternatives.
    description = _TRIGGERS.split(description)[0] or description
    clauses = (clause.strip(" .,") for clause in _CLAUSE_END.split(description))
    errands = [clause for clause in clauses if _ERRAND.match(clause)]
    sequence_words = min(len(_SEQUENCE.findall(description)), 2)
    return errands if len(errands) >= _MIN_ERRANDS[sequence_words] else []


def _instance_values(package: Package) -> Notice | None:
    # Ordinary skills have example values in their code blocks, so those are left out.
    prose = _CODE_BLOCK.sub("", package.body[: 2 * _CHARACTERS_READ])
    body = _MARKUP.sub("", prose)[:_CHARACTERS_READ]
    steps = "\n".join(map(step_line, package.workflow.steps[:50])) if package.workflow else ""
    text = "\n".join([package.description, body, steps[:_CHARACTERS_READ]])
    found = instances_in(text)
    if len(found) < _MIN_IN_DESCRIPTION:
        return None
    # A calendar or a price list has many dates or amounts, so each of these kinds counts twice at
    # most.
    kinds = Counter(one.variable for one in found)
    weight = sum(min(n, 2) if kind in ("date", "amount") else n for kind, n in kinds.items())
    dense = weight >= max(_MIN_IN_ALL, len(text.split()) / _MAX_WORDS_PER_VALUE)
    personal = sum(_is_personal(one) for one in found)
    if (
        not dense
        and personal < _MIN_PERSONAL
        and len(instances_in(package.description[:_MAX_ERRAND])) < _MIN_IN_DESCRIPTION
    ):
        return None
    changes = ", ".join(
        f"{quoted(one.value, 40)} by {{{one.variable}}}" for one in found[:_MAX_LISTED]
    )
    return Notice(
        "instance_values",
        f"It holds {len(found)} values from one run, which will be wrong in the next. Use "
        f"variables: replace {changes}.",
    )


def _is_personal(one: Instance) -> bool:
    """Whether it identifies a person or a record. A bare number may just be an error code."""
    if one.variable == "id":
        return not one.value.isdigit()
    return one.variable.endswith(("_id", "email", "address"))
