"""Find titles for a routine: the plainest first, then ones that tell it from others."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from app.learning.induction.mining.shapes import Shape
from app.learning.induction.mining.ui_roles import Gesture
from app.learning.induction.mining.wording import STATE, Phrase, spoken
from app.learning.induction.mining.words import (
    PREPOSITIONS,
    STOP_WORDS,
    VERBS,
    listing,
    singular,
    word_set,
    words,
)

# A button with one of these verbs only opens a form, so it does not name the routine's goal.
_OPENERS = word_set("edit view select choose use")
_SAYS_LITTLE = word_set("save set")
_SAYS_NOTHING = word_set("or query term terms text here")
_PREPOSITION_OF = {"comment": "on", "reply": "to", "subscribe": "to"}
_PLAIN_PICKS = ("link", "menu item", "option", "dropdown", "button", "checkbox", "url")
_PLAIN_ENTRIES = ("search term", "option", "value", "text")
# The last call is named in the title, unless it is this much less rare than the second rarest.
_MIN_LAST_RARITY = 0.7


class _Goal(NamedTuple):
    title: str
    # The step that achieves it.
    step: int


def find_titles(
    phrases: list[Phrase], rarity: Mapping[Shape, float], section: str, headings: tuple[str, str]
) -> Iterator[str]:
    """`section` is the part of the site in which the routine ends, if that is known.

    `headings` has the titles of the pages on which it starts and ends, likewise.
    """
    calls = [phrase for phrase in phrases if phrase.gesture == "call"]
    if len(calls) == len(phrases) and not calls[-1].shape.command and " " in gist(calls[-1]):
        yield gist(calls[-1])
        return
    if len(calls) > len(phrases) / 2:
        yield from _call_titles(calls, rarity)
        return
    goal = _action(phrases) or _search(phrases) or _entry(phrases) or _destination(phrases)
    # A title that ends in a generic word, such as "enter text", does not say what is achieved.
    if goal.title.split()[-1] in _PLAIN_ENTRIES:
        return
    # Nor does a verb with no object, such as "subscribe".
    if (title := _placed(goal.title, phrases, section, headings)) in VERBS - {"search"}:
        return
    yield title
    # Another way to the same goal is named after where it starts.
    if goal.step and phrases[0].gesture == "visit" and phrases[0].shape.is_literal:
        start = phrases[0].subject.lower()
        yield from (
            [f"{goal.title} from the {start} page"] if singular(start) not in goal.title else []
        )


def _placed(title: str, phrases: list[Phrase], section: str, headings: tuple[str, str]) -> str:
    """Improves a title with the page or the section of the site in which the routine happens.

    A page's own title says more than the link to it, and a bare verb needs a place to make sense.
    """
    start, end = (heading.lower() for heading in headings)
    if end and all(phrase.gesture == "visit" for phrase in phrases):
        return f"open {end}" if end.startswith(("my ", "all ")) else f"open the {end} page"
    if section and title in VERBS - {"search"}:
        return " ".join(filter(None, [title, _PREPOSITION_OF.get(title), section]))
    if not start or start != end or _place(phrases) or singular(start) in title:
        return title
    verb, _, thing = title.partition(" ")
    return f"{verb} {start}" if thing and start.endswith(thing) else f"{title} in {start}"


def with_article(title: str) -> str:
    """A title as it stands in a sentence: "cancel a pending order"."""
    verb, *rest = title.split(" ")
    noun = list(takewhile(lambda word: word not in STOP_WORDS, rest))
    if verb not in VERBS or not any(noun) or singular(noun[-1]) != noun[-1]:
        return title
    is_vowel = re.match("[aeio]|u(?!s|ni)", noun[0])
    return " ".join([verb, "an" if is_vowel else "a", *rest])


def _call_titles(calls: list[Phrase], rarity: Mapping[Shape, float]) -> Iterator[str]:
    """Titles made of two calls: usually the last, which is the goal, and the rarest other one."""
    names = [gist(phrase) for phrase in calls]
    ranked = sorted(range(len(calls)), key=lambda index: -rarity[calls[index].shape])
    last = len(calls) - 1
    if (
        len(calls) > 2
        and rarity[calls[last].shape] < _MIN_LAST_RARITY * rarity[calls[ranked[1]].shape]
    ):
        last = max(ranked[:2])
    partners = [index for index in ranked if names[index] != names[last]]
    titles = [_joined(names[min(i, last)], names[max(i, last)]) for i in partners] or [names[last]]
    yield from titles
    yield from (f"{titles[0]} with {names[index]}" for index in partners[1:])
    yield " then ".join(names)


def gist(phrase: Phrase) -> str:
    """A command without its trailing complements: "open door", of "open door to room"."""
    if not phrase.shape.command:
        return " ".join(word for word in phrase.text.split() if "{" not in word)
    kept: list[str] = []
    for word in spoken(phrase.text).split()[:4]:
        if word in PREPOSITIONS and len(kept) > 1 and kept[-1] not in PREPOSITIONS:
            break
        kept.append(word)
    return " ".join(word for word in kept if not word.isdigit())


def _joined(first: str, second: str) -> str:
    """Says a shared verb or object once: "take and drop knife"."""
    (verb, _, thing), (other, _, same) = first.partition(" "), second.partition(" ")
    if thing and same == thing:
        return f"{verb} and {second}"
    return f"{first} and {same if verb == other and same else second}"


def _action(phrases: list[Phrase]) -> _Goal | None:
    """A button that says what it does, such as "Create forum"."""
    buttons = [
        (index, _without_state(phrase))
        for index, phrase in enumerate(phrases)
        if phrase.gesture == "push" and _is_verb(phrase.subject) and ": " not in phrase.subject
    ]
    filled = _last(phrases, "enter")
    telling = [
        (index, label)
        for index, label in buttons
        if words(label)[0] not in _SAYS_LITTLE
        if words(label)[0] not in _OPENERS or (filled is not None and filled < index)
    ]
    if not telling or (_last(phrases, "search") or 0) > telling[-1][0]:
        return None
    index, label = telling[-1]
    place = _place(phrases[:index])
    # "Apply filters" and "Clear all" say no more of their object than "Apply" does.
    has_object = " " in label and not label.endswith(("s", " all"))
    return _Goal(label if has_object or not place else f"{label} in {place}", index)


def _without_state(phrase: Phrase) -> str:
    """A switch's label ends in its state before it is pressed, so the title says "toggle"."""
    label, *state = STATE.split(phrase.subject)
    return f"toggle {label.lower()}" if state and " " in label else label.lower()


def _search(phrases: list[Phrase]) -> _Goal | None:
    if (index := _last(phrases, "search")) is None:
        return None
    place, entry = _place(phrases[:index]), phrases[index].entry
    by = "" if entry in _PLAIN_ENTRIES or place else f"by {entry}"
    # The box may say what it searches: "Search branches", "Search by keyword".
    label = words(phrases[index].subject)
    if not (place or by) and label[:1] == ["search"] and _SAYS_NOTHING.isdisjoint(label[1:2]):
        by = " ".join(label[1:3])
    after = phrases[index + 1 :]
    outcome = next((f"and {p.subject.lower()}" for p in after if p.gesture == "push"), "")
    if not outcome and any(phrase.gesture in ("pick", "visit") for phrase in after):
        outcome = "and open a result"
    return _Goal(" ".join(filter(None, ["search", place, by, outcome])), index)


def _entry(phrases: list[Phrase]) -> _Goal | None:
    if (index := _last(phrases, "enter")) is None:
        return None
    entries = list(dict.fromkeys(p.entry for p in phrases if p.gesture == "enter"))
    saves = any(phrase.subject.lower() == "save" for phrase in phrases[index:])
    verb = "change" if saves else "set" if phrases[index].text.startswith("select") else "enter"
    title, place = f"{verb} {listing(entries[:2])}", _place(phrases[:index])
    return _Goal(f"{title} in {place}" if place and singular(place) not in title else title, index)


def _destination(phrases: list[Phrase]) -> _Goal:
    named = [
        i for i, phrase in enumerate(phrases) if phrase.subject and phrase.gesture != "confirm"
    ]
    if not named:
        return _Goal(" and ".join(spoken(phrase.text).lower() for phrase in phrases[:2]), 0)
    index = named[-1]
    final, subject = phrases[index], phrases[index].subject.lower()
    menu = phrases[index - 1].subject.lower().partition(": ") if index else ("", "", "")
    if menu[1] and final.shape.is_literal:
        # A menu's button shows its purpose and the present choice: "Sort by: Hot".
        return _Goal(f"{menu[0]} {subject}", index)
    if final.gesture == "push" and final.shape.role == "columnheader":
        title = f"sort by {subject}"
    elif final.gesture == "call" or (
        _is_verb(subject) and (final.gesture == "push" or " " not in subject)
    ):
        title = subject
    elif subject == "page" and (place := _place(phrases[:index])):
        return _Goal(f"page through {place}", index)
    elif subject in _PLAIN_PICKS and len(named) > 1:
        among = phrases[named[-2]].subject.lower()
        return _Goal(f"{among} {subject}" if _is_verb(among) else f"choose from {among}", index)
    else:
        opens = final.gesture == "visit" or (
            final.gesture == "pick" and final.shape.role in ("", "link")
        )
        title = f"{'open' if opens else 'choose'} {subject}"
    place = _place(phrases[:index])
    is_clear = not place or singular(place) in title or len(subject.split()) > 1
    return _Goal(title if is_clear else f"{title} in {place}", index)


def _is_verb(label: str) -> bool:
    return not VERBS.isdisjoint(words(label)[:1])


def _last(phrases: list[Phrase], gesture: Gesture) -> int | None:
    return max((i for i, phrase in enumerate(phrases) if phrase.gesture == gesture), default=None)


def _place(phrases: list[Phrase]) -> str:
    """The page that these steps lead to."""
    pages = [p.subject.lower() for p in phrases if p.gesture == "visit" and p.shape.is_literal]
    return next((page for page in reversed(pages) if page and page not in VERBS), "")
