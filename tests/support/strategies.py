"""What property tests share."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=max(150, int(os.environ.get("FUZZ_EXAMPLES", "0"))),
    suppress_health_check=[HealthCheck.too_slow],
)

# JSON can carry NUL and half of a surrogate pair, and Python reads 1e999 as infinity.
any_text = st.lists(st.sampled_from([*'ab {}"\\\n\0\x1b\ud83d日', "{a}"]), max_size=5).map("".join)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=4,
)


@st.composite
def damaged(draw, data, pieces):
    for _ in range(draw(st.integers(1, 4))):
        at, piece = draw(st.integers(0, len(data))), draw(pieces)
        data = data[:at] + piece + data[at + draw(st.sampled_from([0, len(piece)])) :]
    return data


noise = st.binary(min_size=1, max_size=4)
