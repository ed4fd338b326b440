import pytest

from app.skill_format.statements import say_the_same, share_most_words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Run the migration first.", "run  migration first"),
        ("Run the migration first.", "RUN THE MIGRATION FIRST!"),
        ("Run `make ship` twice.", "Please remember to run make ship twice."),
        ("Don\u2019t skip the tests.", "You must never skip the tests."),
        ("Run the tests before committing.", "Before you commit, run the tests."),
        ("Run `a` if `b` fails.", "If `b` fails, run `a`."),
        ("部署之前先备份数据库。", "部署之前先备份数据库"),
    ],
)
def test_wording_that_cannot_change_the_advice_is_ignored(one, other):
    assert say_the_same(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Run the migration before deploying.", "Run the migration after deploying."),
        ("Run the tests before you build.", "Before you run the tests, build."),
        ("Use npm, not pnpm.", "Use pnpm, not npm."),
        ("Connect on port 5432.", "Connect on port 6432."),
        ("Pass -r to it.", "Pass -R to it."),
        ("The limit is 5 MB.", "The limit is 5 Mb."),
        ("Keep n > 5 at all times.", "Keep n < 5 at all times."),
        ("Set the offset to -1.", "Set the offset to 1."),
        ("First run git add .", "First run git add"),
        ("First run cd ..", "First run cd ."),
        ('Search for "the end" there.', 'Search for "end" there.'),
        ("Run `a` if `b` fails.", "If `a` fails, run `b`."),
        ("It has a few retries.", "It has few retries."),
        ("It is safe to retry.", "It is safe to retry?"),
        ("You must not restart it.", "You need not restart it."),
        ("Do not always restart it.", "Do not restart it."),
        ("部署之前先备份数据库", "部署之后先备份数据库"),
    ],
)
def test_any_other_difference_counts(one, other):
    assert not say_the_same(one, other)
    assert share_most_words(one, other)


def test_advice_on_another_matter_shares_few_words():
    assert not share_most_words("Run the migration first.", "Renew the certificate first.")
