"""Whether an effect remains when the draws that gave no outcome, and owed none, are counted too.

Such a draw is *omitted* from the interval. But an arm whose failures are left unreported has a
better success rate with no more successes, and one whose successes are reported more eagerly has it
with no fewer failures. A real gain brings both: more successes per draw, and fewer failures. So the
effect must show with every omitted draw as a failure, and again with every one as a success.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from app.evidence.trials.interval import ERROR_RATE, Flags, Floats

# A lower value lets more selective reporting through, and a higher one makes honest trials wait
# longer. This is asked on top of the interval, so it need not hold under repeated looks by itself.
_STANDARD_ERRORS = 2.5


def standard_errors_needed(error_rate: float) -> float:
    """More at a lower error rate, so that chance passes the test about that much less often."""
    return float(np.sqrt(_STANDARD_ERRORS**2 + 2 * np.log(ERROR_RATE / error_rate)))


def assumed_contrasts(
    weights: Floats,
    outcomes: Floats,
    expected: Floats,
    omitted: Flags,
    principal: NDArray[np.int64],
    repeats: Floats | int = 1,
) -> Iterator[Floats]:
    """The draws' contrasts with every omitted one as a failure, and then as a success."""
    _, group = np.unique(principal, return_inverse=True)
    counts = np.broadcast_to(repeats, len(group))
    omits = (np.bincount(group, omitted) > 0)[group]
    for assumed in (0, 1):
        values = np.where(omitted, assumed, outcomes)
        # Omitted draws have no prediction, so their principal's mean stands in for all of its
        # draws. A principal that never reports then adds no noise.
        means = np.bincount(group, counts * values) / np.bincount(group, counts)
        yield weights * (values - np.where(omits, means[group], expected))


def standard_errors(contrasts: Floats, repeats: Floats | int) -> Floats:
    """After each draw, how far above zero the contrasts are."""
    total, squares = (np.cumsum(repeats * terms) for terms in (contrasts, contrasts**2))
    return total / np.sqrt(np.maximum(squares, 1e-9))
