import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.skills.search_index.exclusions import split_description
from tests.support.strategies import seeded


@pytest.mark.parametrize(
    "description",
    [
        "Resize photos. Do not use for videos.",
        "Resize photos. Do NOT use this skill when the input is one of your videos.",
        "Resize photos. **Don't** trigger on videos.",
        "Resize photos. DO NOT USE FOR: audio, videos",
        "Not for videos. Resize photos.",
        "Not for videos; use it to resize photos.",
        "Resize photos, but not for videos.",
        "Crop (not for videos) and resize photos.",
        "Resize photos. It should not be used for videos.",
        "Resize photos. This skill is not intended for videos.",
        "Resize photos; it does not convert videos.",
        "Resize photos. Does not handle videos.",
        "Resize photos. Skip for videos.",
        "Resize photos. When not to use: videos.",
        "Resize photos. For videos, see clip-cutter.",
        "Resize photos. For videos, use the ffmpeg skill.",
        "Resize photos. Use ffmpeg instead for videos.",
        "Resize photos. If you have videos, use ffmpeg instead.",
        "Resize photos. Not for moving pictures, e.g. videos.",
        "缩放 photos。不适用于 videos。",
        "Уменьшает photos. Не используйте для videos.",
    ],
)
def test_an_exclusion_is_set_apart(description):
    purpose, exclusion = split_description(description)
    assert ("photos" in purpose, "videos" in purpose) == (True, False)
    assert ("photos" in exclusion, "videos" in exclusion) == (False, True)


@pytest.mark.parametrize(
    "description",
    [
        "Fix pages that do not load for some users.",
        "Use when the container does not start.",
        "Use pathlib instead of os.path.",
        "For large files, use streaming.",
        "Parse dates. Do not use regular expressions.",
        "Write contracts for not-for-profit bodies.",
    ],
)
def test_other_negations_stay(description):
    assert split_description(description) == (description, "")


@seeded
@given(st.lists(st.sampled_from(["not for ", "(", ")", "; ", "use for ", "see a-b", ". ", "x"])))
def test_splitting_ends_and_invents_nothing(pieces):
    text = "".join(pieces)
    assert sum(part.count("x") for part in split_description(text)) == text.count("x")
