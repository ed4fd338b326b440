"""The order in which commands usually come within a turn."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations, groupby
from typing import NamedTuple

from app.learning.induction.mining.coding.calls import MIN_SESSIONS, Call, Head
from app.learning.induction.mining.coding.sessions import CodingSession

_MAX_STEPS = 5
# The orders that are tried come from this many of a turn's commands, which bounds their number.
_COMMANDS_TRIED = 7
_ORDERS_COUNTED = 60


class Order(NamedTuple):
    heads: tuple[Head, ...]
    # For each session that kept to it, the calls with which it did so.
    kept_by: dict[CodingSession, list[Call]]


def usual_order(
    calls: Sequence[Call],
    stage_of: Callable[[Call], Hashable],
    accepts: Callable[[Sequence[Call]], bool],
    min_sessions: float,
) -> Order | None:
    """The order with the highest product of sessions that kept to it and pairs of steps in it.

    An order has at most one step from each stage.
    """
    proposed: defaultdict[tuple[Head, ...], set[CodingSession]] = defaultdict(set)
    for turn in _turns(calls):
        for steps in _orders_in(turn):
            if len(set(map(stage_of, steps))) == len(steps) and accepts(steps):
                proposed[tuple(call.head for call in steps)].add(turn[0].session)
    likely = sorted(proposed, key=lambda heads: -len(proposed[heads]) * len(heads) ** 2)
    orders = [Order(heads, kept_by(heads, calls)) for heads in likely[:_ORDERS_COUNTED]]
    return max(
        (order for order in orders if len(order.kept_by) >= max(min_sessions, MIN_SESSIONS)),
        key=lambda order: len(order.kept_by) * math.comb(len(order.heads), 2),
        default=None,
    )


def _orders_in(turn: Sequence[Call]) -> Iterator[Sequence[Call]]:
    """Candidate orders from a turn: by each command's last use, and also by its first use.

    An agent repeats commands until they pass, so the orders by last use are yielded first.
    """
    lasts: dict[Head, Call] = {}
    firsts: dict[Head, Call] = {}
    for early, late in zip(turn, reversed(turn), strict=True):
        firsts.setdefault(early.head, early)
        lasts.setdefault(late.head, late)
    for length in range(2, _MAX_STEPS + 1):
        yield from (
            steps[::-1] for steps in combinations([*lasts.values()][:_COMMANDS_TRIED], length)
        )
        yield from combinations([*firsts.values()][:_COMMANDS_TRIED], length)


def kept_by(heads: Sequence[Head], calls: Iterable[Call]) -> dict[CodingSession, list[Call]]:
    return {turn[0].session: found for turn in _turns(calls) if (found := _follow(heads, turn))}


def _turns(calls: Iterable[Call]) -> list[list[Call]]:
    return [list(turn) for _, turn in groupby(calls, lambda call: (call.session, call.use.turn))]


def _follow(heads: Sequence[Head], turn: Sequence[Call]) -> list[Call] | None:
    found: list[Call] = []
    for call in turn:
        if call.head == heads[len(found)]:
            found.append(call)
            if len(found) == len(heads):
                return found
    return None
