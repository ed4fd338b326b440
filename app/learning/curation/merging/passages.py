"""The passages of one Markdown text that another lacks. Pure.

A passage is left out only if the other text says the same under the same headings, with the same
lead-in and in the same order. Anything less may be other advice, so it is kept.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from app.skill_format.statements import share_most_words, statement_key

# Likeness is checked pair by pair, so only the start of a very long text is checked.
_MAX_COMPARED_SENTENCES = 500

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_MERGED_SECTION = re.compile(r"From [\w-]+")
# Code, a list, a table, a quotation or indented text belongs to the paragraph before it.
_DEPENDENT = re.compile(r"\s|```|~~~|[-*+] |\d+[.)] |[|>]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n\u3002\uff01\uff1f]")

Headings = tuple[str, ...]


@dataclass(frozen=True)
class _Passage:
    headings: Headings
    # Empty for a heading with nothing below it, which may be a statement in itself.
    text: str
    # The paragraph that ends in a colon before it, if there is one.
    lead_in: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        return *map(statement_key, self.headings), _block_key(self.lead_in), _block_key(self.text)


def new_paragraphs(
    known: str, other: str, is_new: Callable[[str], bool] = lambda _: False
) -> list[str]:
    """The passages of `other` that `known` lacks, under headings that start at level 3.

    A passage for which `is_new` returns true is included even if `known` has it.
    """
    places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, passage in enumerate(_passages(known)):
        places[passage.key].append(place)
    blocks: list[str] = []
    written: Headings = ()
    for headings, group in groupby(_passages(other), lambda passage: passage.headings):
        section = list(group)
        if fresh := _fresh(section, [places[each.key] for each in section], is_new):
            blocks += [*_heading_lines(written, headings), *filter(None, fresh)]
            written = headings
    return blocks


def resembling_sentences(known: str, added: str) -> list[str]:
    """The added sentences that nearly repeat a known sentence, and so may contradict it."""
    ours = {statement_key(sentence): sentence for sentence in _sentences(known)}
    return [
        sentence
        for sentence in dict.fromkeys(_sentences(added))
        if statement_key(sentence) not in ours
        and any(share_most_words(sentence, other) for other in ours.values())
    ]


def _fresh(
    section: Sequence[_Passage], places: Sequence[list[int]], is_new: Callable[[str], bool]
) -> list[str]:
    """`places` has, for each passage, where the known text says the same."""
    if not _in_order([found for found in places if found]):
        return [passage.text for passage in section]
    keep = [not found or is_new(each.text) for each, found in zip(section, places, strict=True)]
    for at in reversed(range(1, len(section))):
        keep[at - 1] |= keep[at] and bool(section[at].lead_in)
    for at, passage in enumerate(section[1:], 1):
        keep[at] |= keep[at - 1] and bool(passage.lead_in or _DEPENDENT.match(passage.text))
    return [passage.text for passage, kept in zip(section, keep, strict=True) if kept]


def _in_order(places: Sequence[list[int]]) -> bool:
    last: int | None = -1
    for found in places:
        last = next((place for place in found if last is not None and place > last), None)
    return last is not None


def _passages(text: str) -> Iterator[_Passage]:
    levels: dict[int, str] = {}
    previous = ""
    for at, (block, following) in enumerate(pairwise([*_blocks(text), "# The end"])):
        if not (heading := _HEADING.fullmatch(block)):
            lead_in = previous if previous.rstrip("*_").endswith((":", "\uff1a")) else ""
            yield _Passage(tuple(levels.values()), block, lead_in)
            previous = block
            continue
        previous, level = "", len(heading[1])
        levels = {above: title for above, title in levels.items() if above < level}
        # A title names the skill, and an earlier merge's heading names where its text came from.
        if (at, level) == (0, 1) or (level == 2 and _MERGED_SECTION.fullmatch(heading[2])):
            levels = {}
            continue
        levels[level] = heading[2]
        if (next_heading := _HEADING.fullmatch(following)) and len(next_heading[1]) <= level:
            yield _Passage(tuple(levels.values()), "")


def _blocks(text: str) -> list[str]:
    """Paragraphs and headings. A fenced block stays whole, whatever lines it has."""
    blocks: list[list[str]] = [[]]
    fence = ""
    for line in text.split("\n"):
        if fence:
            blocks[-1].append(line)
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif _HEADING.match(line):
            blocks += [[line], []]
        elif line.strip():
            blocks[-1].append(line)
            fence = opening[1] if (opening := _FENCE.match(line)) else ""
        else:
            blocks.append([])
    return ["\n".join(lines).rstrip() for lines in blocks if lines]


def _block_key(block: str) -> str:
    """Layout has meaning in code and in lists, so only plain prose may differ in it."""
    is_prose = not any(_DEPENDENT.match(line) for line in block.split("\n"))
    return statement_key(block) if is_prose else block


def _heading_lines(written: Headings, headings: Headings) -> list[str]:
    if not headings:
        return ["### In general"] if written else []
    last = len(headings) - 1
    start = next((at for at in range(last) if written[: at + 1] != headings[: at + 1]), last)
    return [f"{'#' * min(at + 3, 6)} {headings[at]}" for at in range(start, last + 1)]


def _sentences(text: str) -> Iterator[str]:
    parts = (part.strip() for part in _SENTENCE_END.split(text))
    statements = (part for part in parts if part and not part.startswith(("#", "```", "~~~")))
    return islice(statements, _MAX_COMPARED_SENTENCES)
