"""A link such as "View" stands in every row of a list, so its label does not say which to take."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from app.learning.induction.mining.facts import Fact, share_of
from app.learning.induction.mining.occurrences import Occurrence
from app.learning.induction.mining.plans import shared_text
from app.learning.induction.mining.ui_roles import gesture_of
from app.learning.induction.mining.words import listing, plain_label, singular

# The end of a record's path, as in `/orders/7` or `/view/order_id/7`.
_RECORD = re.compile(r"/([a-z_]{1,30})/\d+/?$")


class Row(NamedTuple):
    # The step that is taken in the row.
    step: int
    # What the list holds, such as "order".
    noun: str


def find_row(runs: Sequence[Occurrence]) -> Row | None:
    """The step at which one label led the runs from a list to different records."""
    for index, act in enumerate(runs[0].acts):
        moves = [run.acts[index].move for run in runs]
        records = [_RECORD.search(move.next_page or "") for move in moves]
        found = [record for record in records if record]
        if not (act.shape.is_literal and act.shape.role == "link") or len(found) <= len(runs) / 2:
            continue
        is_on_a_list = not any(_RECORD.search(move.page or "") for move in moves)
        if is_on_a_list and len({each[0] for each in found}) > 1:
            kind = shared_text(runs, [record and record[1] for record in records]) or ""
            noun = singular(kind.removesuffix("id").replace("_", " ").strip()) or "item"
            # The link may be in a menu that a button in the row opens.
            opener = runs[0].acts[index - 1]
            is_in_menu = index > 0 and gesture_of(opener) == "push" and not opener.values
            return Row(index - (is_in_menu and opener.move.page == act.move.page), noun)
    return None


def find_row_search(runs: Sequence[Occurrence], row: Row) -> Fact | None:
    """How most runs brought up the row, if the steps start with it."""
    fields = {
        run.trace.episode.id: {
            label
            for act in run.trace.acts
            if act.move.position < run.acts[0].move.position
            if act.move.page == run.acts[0].move.page and gesture_of(act) in ("enter", "search")
            if act.shape.is_literal and (label := plain_label(act.shape.label or ""))
        }
        for run in runs
    }
    searchers = frozenset(id for id, labels in fields.items() if labels)
    if row.step or len(searchers) <= len(runs) / 2:
        return None
    counts = Counter(label for labels in fields.values() for label in sorted(labels))
    labels = listing([f'"{label}"' for label, _ in counts.most_common(2)], "or")
    claim = f"Find the {row.noun} first, by searching the list with a field such as {labels}."
    return Fact(claim, share_of(len(searchers), len(runs)), searchers)
