"""The unified diff of two texts, in bounded time."""

import difflib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

# Matching needs memory for each line, so longer texts get a coarse patch.
MAX_MATCHED_LINES = 300_000


def unified_diff(path: str, old: str | None, new: str | None) -> str:
    """None stands for a file that does not exist. Equal texts give an empty patch."""
    a, b = old or "", new or ""
    if a == b:
        return ""
    header = "--- /dev/null\n" if old is None else f"--- a/{path}\n"
    header += "+++ /dev/null\n" if new is None else f"+++ b/{path}\n"
    is_long = a.count("\n") + b.count("\n") > MAX_MATCHED_LINES
    return header + "".join(_one_hunk(a, b) if is_long else _hunks(_lines(a), _lines(b)))


def _hunks(a: list[str], b: list[str]) -> Iterator[str]:
    for group in _AnchoredMatcher(a, b).get_grouped_opcodes():
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n"
        for tag, a_start, a_end, b_start, b_end in group:
            yield _marked(" " if tag == "equal" else "-", "".join(a[a_start:a_end]))
            if tag != "equal":
                yield _marked("+", "".join(b[b_start:b_end]))


def _one_hunk(a: str, b: str) -> Iterator[str]:
    """Replaces all from the first line that differs to the last."""
    start = a.rfind("\n", 0, _shared_start(a, b)) + 1
    first, a, b = a.count("\n", 0, start), a[start:], b[start:]
    shared_end = a[len(a) - _shared_start(a[::-1], b[::-1]) :].partition("\n")[2]
    a, b = a.removesuffix(shared_end), b.removesuffix(shared_end)
    old_end, new_end = (first + t.count("\n") + (t[-1:] not in ("", "\n")) for t in (a, b))
    yield f"@@ -{_range(first, old_end)} +{_range(first, new_end)} @@\n"
    yield _marked("-", a)
    yield _marked("+", b)


def _shared_start(a: str, b: str) -> int:
    return bisect_left(range(len(b)), True, key=lambda at: not a.startswith(b[: at + 1]))


def _lines(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [line + "\n" for line in lines] + ([last] if last else [])


def _marked(mark: str, lines: str) -> str:
    end = "\n" if lines.endswith("\n") else "\n\\ No newline at end of file\n"
    return lines and mark + lines.removesuffix("\n").replace("\n", "\n" + mark) + end


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + 1 if end > start else start},{end - start}"


class _AnchoredMatcher(difflib.SequenceMatcher[str]):
    """Patience diff: O(n log n), where difflib's own matching is cubic at worst."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[difflib.Match]:
        a, b = self._before, self._after
        blocks = []
        a_done = b_done = 0
        for i, j in [(0, 0), *_anchors(a, b), (len(a), len(b))]:
            if i < a_done or j < b_done:
                continue
            a_start, b_start = i, j
            while a_start > a_done and b_start > b_done and a[a_start - 1] == b[b_start - 1]:
                a_start, b_start = a_start - 1, b_start - 1
            while i < len(a) and j < len(b) and a[i] == b[j]:
                i, j = i + 1, j + 1
            if i > a_start:
                blocks.append(difflib.Match(a_start, b_start, i - a_start))
            a_done, b_done = i, j
        return [*blocks, difflib.Match(len(a), len(b), 0)]


def _anchors(a: list[str], b: list[str]) -> list[tuple[int, int]]:
    """The longest sequence of lines that occur once on each side, and in the same order on both."""
    in_a, in_b = Counter(a), Counter(b)
    place = {line: j for j, line in enumerate(b) if in_a[line] == in_b[line] == 1}
    pairs = [(i, place[line]) for i, line in enumerate(a) if line in place]
    tails: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect_left(tails, j)
        tails[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tails) - len(run) - 1:
            run.append(pair)
    return run[::-1]
