"""A search that is alone looks up its words while it embeds."""

import pytest

from app.retrieval.search import side_by_side

pytestmark = pytest.mark.usefixtures("examples")

TASK = "git commits lost in a rebase with conflicts"


@pytest.mark.parametrize(
    "options", [{}, {"min_utility": 0.5}, {"subtasks": ["speed-up-dokcer-builds", "read a PDF"]}]
)
def test_it_finds_the_same_as_a_search_on_a_busy_server(reader, options):
    def search():
        return reader.search(TASK, explain=True, min_confidence=0, **options)

    with side_by_side._second_thread_in_use:
        in_turn = search()
    assert in_turn
    assert search() == in_turn


def test_a_version_that_is_served_meanwhile_replaces_the_one_that_was_looked_up(admin, monkeypatch):
    admin.serve("zymurgy", "Brew beer at home.", "Mash, boil and ferment.")
    admin.search("brew some beer")
    look_up = side_by_side.shortlist

    def publish_afterwards(*arguments):
        found = look_up(*arguments)
        admin.serve("zymurgy", "Brew beer at home, safely.", "Mash, boil, cool and ferment.")
        return found

    monkeypatch.setattr(side_by_side, "shortlist", publish_afterwards)
    found = admin.search("brew beer at home", min_confidence=0)
    assert [item["version"] for item in found if item["name"] == "zymurgy"] == [2]
