"""Name each variable after its argument, its field, or what tasks call it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count

from anyascii import anyascii

from app.learning.induction.mining.moves import first_leaf, link_name
from app.learning.induction.mining.plans import Plan, PlannedStep, Variable, commonest
from app.learning.induction.mining.shapes import HOLE, Shape, Trace
from app.learning.induction.mining.tasks import are_unrelated
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.words import (
    STOP_WORDS,
    VERBS,
    content_words,
    name_words,
    plain_label,
    singular,
    word_set,
    words,
)
from app.skill_format import REDACTED

# Argument names that say nothing about the value.
_VAGUE = word_set("value values text input option options arg args argument string data q")
_KINDS = {
    "secret": re.compile(re.escape(REDACTED)),
    "url": re.compile(r"https?://\S+"),
    "email": re.compile(r"\S+@\S+\.\w+"),
    "date": re.compile(r"\d{4}-\d\d-\d\d\S*|\d\d?/\d\d?/\d{2,4}"),
    "number": re.compile(r"[-#$]?\d[\d.,]*"),
    "path": re.compile(r"\S*(?:/\S*|\w\.[a-z]{1,4})"),
    "direction": re.compile(r"north|south|east|west|up|down|left|right"),
}
_AFTER_PREPOSITION = {
    "to": "destination",
    "from": "source",
    "in": "place",
    "into": "container",
    "on": "target",
    "with": "tool",
}
_ROLES = {"menuitem": "menu_item", "combobox": "dropdown", "textbox": "field"}
_TYPING = ("enter", "search")
_LINKING = word_set("named called titled name id")
_NO_NOUNS = STOP_WORDS | VERBS | word_set("new near between most first next number")


def name_choices(traces: Sequence[Trace]) -> dict[str, str]:
    """What each link is that runs picked from a list: "books" on the page "Forums" is a forum."""
    nouns = {}
    for trace in traces:
        noun = None
        for act in trace.acts:
            gesture = gesture_of(act)
            if noun and gesture == "pick" and act.shape.role == "link":
                nouns[link_name(list(act.values.values()))] = noun
            noun = (_listed_on(act.shape) or noun) if gesture == "visit" else None
    return nouns


def name_variables(plan: Plan, nouns: Mapping[str, str]) -> None:
    """`nouns` is the result of `name_choices`."""
    taken: set[str] = set()
    for variable in plan.variables:
        names = [name for idea in _ideas(plan, variable, nouns) if (name := _identifier(idea))]
        first = names[0] if names else "value"
        # If a loop looked at several values, a later use is of the one that the agent chose.
        narrows = any(step.repeats for step in plan.steps[: variable.step])
        second = "chosen" if narrows and variable.slot.hole is None else "second"
        ordinals = (f"{nth}_{first}" for nth in (second, "third", "fourth"))
        numbered = (f"{first}_{number}" for number in count(5))
        variable.name = next(n for n in chain([first], ordinals, numbered) if n not in taken)
        taken.add(variable.name)
        shape = plan.steps[variable.step].shape
        plain = (_ROLES.get(shape.role, shape.role), variable.slot.argument)
        variable.is_vague = shape.is_open and variable.slot.hole is not None and first in plain


def _ideas(plan: Plan, variable: Variable, nouns: Mapping[str, str]) -> Iterator[str | None]:
    """Possible names, the best first."""
    shape, slot = plan.steps[variable.step].shape, variable.slot
    kind = commonest(_kind(first_leaf(value)) for value in variable.values)
    cue = _cue(plan, variable)
    called = cue and f"{cue} {kind or 'name'}"
    if slot.hole is None:
        if slot.argument.lower() not in _VAGUE:
            yield slot.argument
        if plan.steps[variable.step].gesture == "search" or "search" in name_words(shape.name):
            yield called or "search term"
        yield from _field_ideas(shape, kind, called)
        yield slot.argument.removesuffix("s")
        return
    pieces = dict(shape.fixed)[slot.argument].split(HOLE)
    before, after = pieces[slot.hole], pieces[slot.hole + 1]
    if shape.command:
        yield from _command_ideas(plan, variable, "it".join(pieces[: slot.hole + 1]), kind, cue)
    elif shape.is_open:
        yield kind if kind == "url" else called
        is_offered = variable.step > 0 and plan.steps[variable.step - 1].gesture in _TYPING
        yield "suggestion" if is_offered and shape.role in ("option", "menuitem") else None
        yield _from_context(plan.steps[: variable.step]) if shape.role == "link" else None
        if shape.role == "option":
            yield commonest(nouns.get(link_name(value)) for value in variable.values)
        yield _ROLES.get(shape.role, shape.role or slot.argument)
    elif before.endswith(("$", "€", "£")):
        yield "price"
    elif following := content_words(after)[:1]:
        yield f"{singular(following[0])} count"
    elif preceding := content_words(before)[-1:]:
        yield f"{singular(preceding[0])} {'count' if before.endswith('(') else 'number'}"


def _from_context(earlier: list[PlannedStep]) -> str | None:
    """A link on the page "Forums" leads to a forum."""
    for step in reversed(earlier):
        if step.gesture == "pick":
            break
        if step.gesture == "visit" and (noun := _listed_on(step.shape)):
            return noun
    return "search result" if any(step.gesture == "search" for step in earlier[-2:]) else None


def _listed_on(link: Shape) -> str | None:
    page = plain_label(link.label or "").lower()
    return " ".join(content_words(singular(page))) if singular(page) != page else None


def _field_ideas(shape: Shape, kind: str | None, called: str | None) -> Iterator[str | None]:
    label = words(plain_label(shape.label or ""))
    if label in (["from"], ["to"]):
        ends = ("start date", "end date") if kind == "date" else ("origin", "destination")
        yield ends[label == ["to"]]
    if (shape.label or "").strip("* ").endswith("?"):
        yield "message"
    nouns = [word for word in label if word not in STOP_WORDS and word not in VERBS]
    if label[:1] == ["sort"]:
        yield "sort order"
    yield " ".join(nouns[:1] if "or" in label else nouns[:2])
    yield label[0] if len(label) == 1 else None
    yield called
    yield kind


def _command_ideas(
    plan: Plan, variable: Variable, before: str, kind: str | None, cue: str | None
) -> Iterator[str | None]:
    if flag := re.search(r"(?:--([a-z][\w-]+)[ =]|(\w{2,})=)['\"]?$", before):
        yield None if flag[1] in VERBS else flag[1] or flag[2]
    last = (words(before) or [""])[-1]
    if last == "search":
        yield f"{cue} name" if cue else "search term"
    yield f"{last} number" if kind == "number" and last not in _NO_NOUNS else kind
    # "red box" and "green box" are boxes.
    values = dict.fromkeys(first_leaf(value) for value in variable.values)
    if len(values) > 1:
        noun = commonest("".join(words(value)[-1:]) for value in values)
        pairs = zip(plan.sample, variable.values, strict=True)
        users = (run.trace.task for run, value in pairs if noun in words(first_leaf(value)))
        yield noun if are_unrelated(users) else None
    yield cue
    # In "focus on X", X is the object of the verb. In "put it on X" it is not.
    yield _AFTER_PREPOSITION.get(last) if len(words(before)) > 2 or last == "to" else None
    yield "container" if last in ("open", "close") else "item"


def _cue(plan: Plan, variable: Variable) -> str | None:
    """The noun beside the value in most tasks: "the product X", "the X forum"."""
    cues = []
    for occurrence, value in zip(plan.sample, variable.values, strict=True):
        task = occurrence.trace.task
        wanted = " ".join(words(first_leaf(value)))
        before, found, after = f" {' '.join(words(task.text))} ".partition(f" {wanted} ")
        left = [word for word in before.split() if word not in _LINKING]
        is_introduced = bool(left) and left[-1] in ("the", "my", "a", "an", "in")
        cue = (after.split() if is_introduced else left[-1:])[:1] if found else []
        is_noun = cue and cue[0].isalpha() and cue[0] not in _NO_NOUNS | task.values
        cues.append(singular(cue[0]) if is_noun and not _is_superlative(cue[0]) else None)
    return commonest(cues)


def _is_superlative(word: str) -> bool:
    return word.endswith("est") and not word.endswith(("quest", "guest", "test", "fest"))


def _kind(value: str) -> str | None:
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(value)), None)


def _identifier(idea: str | None) -> str | None:
    name = "_".join(name_words(anyascii(idea or "")))[:40].strip("_")
    return name if name[:1].isalpha() else None
