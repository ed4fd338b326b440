"""The forms in which a command was run, with a named variable for each value that is not shared."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.learning.induction.mining.coding.calls import (
    Argument,
    Call,
    by_head,
    is_shared,
    sessions_of,
)
from app.learning.induction.mining.coding.sessions import CodingSession
from app.learning.induction.mining.coding.variables import variable_for
from app.learning.induction.mining.words import GAP, name_words, word_set

# A value stays a constant if, of the sessions that gave any value for its argument, at least this
# share gave that value.
CONSTANT_SHARE = 2 / 3
_MAX_EXAMPLES = 4

# These mean the same to everybody.
_KEYWORDS = word_set(
    ". ./... origin upstream HEAD main master origin/main origin/master POST PUT PATCH DELETE"
)
_PLAIN = re.compile(r"[\w.,:/*=+-]{1,80}")
# A path outside the project, a host, an id, a version or a date.
_PERSONAL = re.compile(r"(^|[=:])(/|\.\.(?!\.))|://|\d{3}|\d\.\d|\b[0-9a-f]{7,}\b")
_ABOUT_A_PERSON = word_set(
    "account assignee auth author branch context credentials email h head host key login name "
    "owner p pass password profile reviewer secret token u user username"
)
_ONE_TASKS_OWN = ("test_name", "test_id", "message", "title", "body", "pr_number", "branch", "tag")
# Importing a coding session replaces free text with a gap. These variables would hide the text
# anyway, so a call with a gap in one of them can still be shown.
_FREE_TEXT = ("test_name", "message", "title", "body", "notes", "field", "description")
_ORDINALS = ("", "second_", "third_")


@dataclass(frozen=True)
class Form:
    # With `{variables}`.
    text: str
    # Its flags, constants and variables, in any order.
    features: frozenset[str]


def find_forms(calls: Sequence[Call]) -> dict[Call, Form]:
    """The form of each call. All calls must have the same head.

    A call is left out if too little of it can be shown.
    """
    values, forms = _Values(calls), {}
    for call in calls:
        if values.can_show(call):
            forms[call] = _form(call, values)
    # Forms that differ only in the order of their flags are one, written as it usually is.
    usual: dict[frozenset[str], Form] = {}
    for form, _ in Counter(forms.values()).most_common():
        usual.setdefault(form.features, form)
    return {call: usual[form.features] for call, form in forms.items()}


def find_examples(calls: Sequence[Call]) -> dict[str, list[str]]:
    """For each variable, the values that belong to the project. A list counts by its items.

    A value that a form holds as a constant may work only with that form's flags, so those uses of
    it do not count. Nor do the uses that failed.
    """
    values = {head: _Values(own) for head, own in by_head(calls).items()}
    users: defaultdict[tuple[str, str], set[CodingSession]] = defaultdict(set)
    for call in calls:
        for argument in () if call.use.outcome == "failed" else _arguments(call):
            if _may_stay(call, argument) and not values[call.head].is_constant(call, argument):
                for item in _spelling(argument).split(","):
                    users[variable_for(call, argument), item].add(call.session)
    examples: defaultdict[str, list[str]] = defaultdict(list)
    everybody = sessions_of(calls)
    for name, item in sorted(users, key=lambda key: -len(users[key])):
        if is_shared(users[name, item], everybody) and len(examples[name]) < _MAX_EXAMPLES:
            examples[name].append(item)
    return examples


class _Values:
    """Which sessions gave which values to one command."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._everybody = sessions_of(calls)
        self._users: defaultdict[tuple[str, ...], set[CodingSession]] = defaultdict(set)
        for call in calls:
            self._users[_preamble(call),].add(call.session)
            for argument in _arguments(call):
                for place in _places(call, argument):
                    self._users[place].add(call.session)
                    self._users[*place, _spelling(argument)].add(call.session)

    def can_show(self, call: Call) -> bool:
        for argument in _arguments(call):
            if GAP in (argument.value or "") and variable_for(call, argument) not in _FREE_TEXT:
                return False
        if not (preamble := _preamble(call)):
            return True
        words = [call.use.place.folder, *call.use.place.activation.split()[1:]]
        is_plain = all(_PLAIN.fullmatch(word) and not word.startswith("/") for word in words)
        return is_plain and is_shared(self._users[preamble,], self._everybody)

    def is_constant(self, call: Call, argument: Argument) -> bool:
        if argument.value in _KEYWORDS:
            return True
        return _may_stay(call, argument) and any(
            is_shared(users := self._users[*place, _spelling(argument)], self._everybody)
            and len(users) >= CONSTANT_SHARE * len(self._users[place])
            for place in _places(call, argument)
        )


def _places(call: Call, argument: Argument) -> Iterator[tuple[str, str]]:
    """The contexts in which an argument's values are counted, to decide whether it is constant.

    An operand may be constant only together with a setting, as when one test tag always goes with
    one folder. So an operand is also counted beside each `name=value` of its call.
    """
    yield "place", argument.flag or variable_for(call, argument)
    for other in () if argument.flag else _arguments(call):
        if other.joint == "=" and (other.value or "").isalpha():
            yield "beside", f"{other.flag}={other.value} {variable_for(call, argument)}"


def _preamble(call: Call) -> str:
    folder, activation, _ = call.use.place
    return "".join(f"{each} && " for each in (folder != "." and f"cd {folder}", activation) if each)


def _settings(call: Call) -> list[Argument]:
    return [Argument(name, value, "=") for name, value in call.use.place.settings]


def _arguments(call: Call) -> list[Argument]:
    """The call's arguments and environment settings that have a value."""
    parts = [*_settings(call), *call.parts]
    return [part for part in parts if isinstance(part, Argument) and part.value is not None]


def _spelling(argument: Argument) -> str:
    return (argument.value or "").rstrip("/")


def _may_stay(call: Call, argument: Argument) -> bool:
    value = argument.value or ""
    if not _PLAIN.fullmatch(value) or _PERSONAL.search(value):
        return False
    name = variable_for(call, argument)
    is_about_a_person = not _ABOUT_A_PERSON.isdisjoint(name_words(argument.flag))
    return name == "package" or not (is_about_a_person or name in _ONE_TASKS_OWN)


def _form(call: Call, values: _Values) -> Form:
    words: list[str] = []
    named: Counter[str] = Counter()
    last = None
    for part in (*_settings(call), *call.parts):
        name = None
        if isinstance(part, str) or part.value is None:
            words.append(part if isinstance(part, str) else part.flag)
        elif values.is_constant(call, part):
            words.append(_joined(part, shlex.quote(_spelling(part))))
        # Several files in a row are one variable.
        elif (name := variable_for(call, part)) != last or part.flag:
            words.append(_joined(part, _placeholder(part, name, named[name])))
            named[name] += 1
        last = name
    preamble = _preamble(call)
    return Form(preamble + " ".join(words), frozenset(filter(None, [preamble, *words])))


def _placeholder(argument: Argument, name: str, earlier: int) -> str:
    if name == "field" and (field := re.match(r"([a-z_]{1,30})=", argument.value or "")):
        return f"{field[1]}={{{field[1]}}}"
    return (
        f"{{{_ORDINALS[earlier]}{name}}}"
        if earlier < len(_ORDINALS)
        else f"{{{name}_{earlier + 1}}}"
    )


def _joined(argument: Argument, value: str) -> str:
    return f"{argument.flag}{argument.joint}{value}" if argument.flag else value
