"""From coding sessions to drafts, with no server."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.episodes.steps import Step
from app.learning.induction.drafts import MAX_SOURCES
from app.learning.induction.mining.coding.sessions import is_coding_session, read_session
from app.learning.induction.mining.coding.skills import induce_ways_of_working
from app.skill_format.names import is_valid_name
from app.skill_format.workflows import build_workflow
from tests.learning.induction.runs import call, cancel
from tests.learning.induction.sessions import (
    EDIT,
    READ,
    SHOP,
    in_the_ledger,
    in_the_shop,
    session,
    shell,
)


def steps_of(run):
    return [Step(**step) for step in run["steps"]]


def induce(runs):
    sessions = [
        read_session(id, run["project"], run.get("owner", 1), run["agent"], steps_of(run))
        for id, run in enumerate(runs)
    ]
    return {draft.names[0]: draft for draft in induce_ways_of_working(sessions)}


def procedures(runs):
    return [" → ".join(step["action"] for step in d.steps) for d in induce(runs).values()]


def numbered(*lines, count=3):
    return [session(*(line.replace("#", str(n)) for line in lines)) for n in range(count)]


def test_each_project_gets_its_own_routine():
    drafts = induce([*map(in_the_shop, range(3)), *map(in_the_ledger, range(3))])
    shop, ledger = drafts["check-change-in-shop"], drafts["check-change-in-ledger"]
    assert shop.body.startswith("Procedure: `pnpm run format` → `pnpm run lint` → `pnpm run test`")
    assert "`pnpm vitest run {test_file} -t {test_name}`" in shop.body
    assert [step["action"] for step in ledger.steps] == [
        "cargo +nightly fmt",
        "cargo clippy --all-targets -- -D warnings",
        "cargo test -p ledger-core {test_name}",
    ]
    assert (shop.project, shop.is_standing) == (SHOP, True)
    assert not any(word in shop.body for word in ("cargo", "grep", "git ", "tail", "2>&1"))


def test_every_statement_is_backed_by_the_linked_episodes():
    runs = [*map(in_the_shop, range(MAX_SOURCES + 5)), *map(in_the_ledger, range(3))]
    runs[7:7] = numbered("pnpm exec playwright test --project chromium", count=2)
    drafts = induce(runs)
    assert "ECONNREFUSED" in repr(drafts) and "no-console" in repr(drafts)
    for draft in drafts.values():
        assert len(draft.sources) <= MAX_SOURCES
        linked = [
            repr(runs[each.episode_id]["steps"][each.first_step : each.last_step + 1])
            for each in draft.sources
        ]
        for line in draft.body.splitlines():
            about = draft.body.splitlines()[0] if "in this order" in line else line
            quoted = ["".join(found) for found in re.findall(r'`([^`]+)`|"([^"]+)"', about)]
            patterns = [
                "[^']*".join(map(re.escape, re.split(r"{\w+}|…| ", text))) for text in quoted
            ]
            backers = sum(all(re.search(each, steps) for each in patterns) for steps in linked)
            count = re.search(r"(\d+) (?:of \d+ |coding )?sessions", line)
            assert backers == int(count[1]) if count else backers, line


@pytest.mark.parametrize(
    ("line", "procedure"),
    [
        ("cd . && time make test 2>&1 | tail -2#", "make test"),
        ("bash -lc 'timeout 6# make test > out#.log'", "make test"),
        ("(cd web && npm test); ls", "cd web && npm test"),
        (
            "source .venv/bin/activate && pytest t#.py",
            "source .venv/bin/activate && pytest {test_file}",
        ),
        (
            "export CI=true && uv run --frozen pytest -k a#",
            "CI=true uv run --frozen pytest -k {test_name}",
        ),
        ("python -m pytest tests/a#.py::test_b -x", "python -m pytest {test_id} -x"),
        ("pnpm --filter web test", "pnpm --filter web test"),
        ("./gradlew :app:test --tests Cart#", "./gradlew :app:test --tests {test_name}"),
        ("ruff format a#.py b#.py", "ruff format {file}"),
        ("bundle exec rspec spec/a#_spec.rb:12", "bundle exec rspec {test_file}"),
        (
            "gh api repos/acme/shop/pulls/1#/comments --jq …",
            "gh api repos/acme/shop/pulls/{pr_number}/comments",
        ),
        ("scripts/seed.sh --small", "scripts/seed.sh --small"),
        ("npx prettier --write a#.ts", "npx prettier --write {file}"),
        ("pnpm -F app# test", "pnpm -F {package} test"),
        ("make test ONLY=tests/a#", "make test ONLY={only}"),
    ],
)
def test_a_line_is_read_as_its_commands(line, procedure):
    assert procedures(numbered(line)) == [procedure]


@pytest.mark.parametrize(
    "line",
    [
        "cat a.py | grep -n test && git status && git diff | head",
        "echo 'make test' > notes.txt",
        "cd /tmp/scratch && make test",
        "python -c …",
        "python - <<'EOF'\n…\nEOF",
        "pytest --version",
        "docker compose ps && docker compose -f dev.yml logs api --tail 50",
        "npm run once#",
        "pip install pandas requests -q",
        "gh pr view 1# --json title && gh pr diff 1#",
        "git fetch origin && git merge origin/main",
        "make test 'never closed",
    ],
)
def test_what_any_agent_does_is_no_procedure(line):
    assert procedures(numbered(line)) == []


@pytest.mark.parametrize(
    ("lines", "name", "label"),
    [
        (["pnpm prisma migrate dev"], "migrate-database", "pnpm prisma migrate dev"),
        (["docker compose up -d db", "docker compose down"], "run-services", "docker compose down"),
        (["docker compose run --rm api python manage.py migrate"], "migrate-database", "run … py"),
        (["python -m pytest -x"], "run-tests", "`python … pytest`"),
        (["uv run --with pytest-xdist pytest"], "run-tests", "`uv run … pytest`"),
        (["cargo test orders", "cargo test users"], "run-tests", "`cargo test` (3 sessions)"),
    ],
)
def test_commands_are_grouped_by_what_they_achieve(lines, name, label):
    drafts = induce(numbered(*lines))
    assert list(drafts) == [f"{name}-in-shop"]
    assert label in drafts[f"{name}-in-shop"].body


def test_a_shared_launcher_does_not_make_two_commands_one_procedure():
    lines = "cargo insta accept", "cargo xtask codegen"
    assert sorted(procedures(numbered(*lines))) == list(lines)


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("F401 [*] `os` imported but unused", "F401"),
        ("src/a.py:3:1: E501 Line too long (120 > 100)", "E501"),
        (
            "src/a.py:3: error: Function is missing a return type  [no-untyped-def]",
            "no-untyped-def",
        ),
        ("src/a.ts(3,1): error TS2532: Object is possibly 'undefined'.", "TS2532"),
        ("  3:7  error  Unexpected any  @typescript-eslint/no-any", "@typescript-eslint/no-any"),
        (
            "   = note: `-D clippy::needless-borrow` implied by `-D warnings`",
            "clippy::needless-borrow",
        ),
    ],
)
def test_a_linters_rules_are_read_from_its_output(said, rule):
    (draft,) = induce([session(shell("make lint", said), EDIT, "make lint")] * 3).values()
    assert f"- `{rule}`" in draft.body


def test_a_lint_message_is_quoted_from_its_first_word():
    said = "a.go:3:1: error returned from external package is unwrapped (wrapcheck)"
    (draft,) = induce([session(shell("make lint", said), EDIT, "make lint")] * 3).values()
    assert '"error returned from external package is unwrapped"' in draft.body


def test_a_script_that_the_session_wrote_is_not_the_projects():
    wrote = {"action": {"name": "edit", "arguments": {"paths": ["tools/try.py"]}}}
    assert procedures([session(wrote, "python tools/try.py")] * 3) == []
    assert procedures([session(EDIT, "python tools/try.py")] * 3) == ["python tools/try.py"]


def test_claude_code_and_codex_are_read_alike():
    as_list = call("shell", "Exit code 0", command=["bash", "-lc", "cd web && npm test"])
    runs = [
        session("cd web", "npm test"),
        session(shell("npm test", workdir="web"), agent="codex"),
        session(as_list, project="shop", agent=None),
    ]
    assert procedures(runs) == ["cd web && npm test"]
    assert all(is_coding_session(run["agent"], steps_of(run)) for run in [*runs, session(READ)])
    assert not is_coding_session(None, steps_of(cancel(1)))


def test_two_sessions_are_too_few():
    assert induce(map(in_the_shop, range(2))) == {}


def failures(*steps):
    bodies = "".join(draft.body for draft in induce([session(*steps)] * 3).values())
    return re.findall(r"- (.* failed.*) \(3 sessions\)", bodies)


def test_a_failure_comes_with_what_made_it_work():
    missing = shell("pytest", "ModuleNotFoundError: No module named 'shop'")
    assert failures(missing, "uv run pytest") == [
        '`pytest` failed with "… No module named …", and `uv run pytest` worked instead'
    ]
    assert failures(shell("make test", ""), "make proto", "make test") == [
        "`make test` failed, and it passed after `make proto`"
    ]


@pytest.mark.parametrize(
    "steps",
    [
        [shell("make test", ""), EDIT, "make proto", "make test"],
        [shell("make test", ""), "sed -i … a.c", "make proto", "make test"],
        [shell("make clean && make test", ""), "make proto", "make test"],
        [shell("make test | grep ok", ""), "make proto", "make test"],
        [shell("make test", ""), "make proto", "make test | tail"],
        [shell("make test", ""), "make proto", "make test || true"],
    ],
)
def test_no_failure_or_fix_is_claimed_that_the_steps_do_not_show(steps):
    assert failures(*steps) == []


def test_one_developers_values_stay_out():
    lines = [
        "AWS_PROFILE=jroe make deploy CONFIG=~/jroe.env --notify jroe@corp.com",
        "gh pr create --head jroe/cart --assignee jroe --base main",
        "mysql -ujroe -pjroe --host=jroe-box shop_dev",
        "git rebase jroe-cart && pytest /home/jroe/t.py --basetemp /tmp/jroe",
        "/Users/jroe/bin/check --all",
    ]
    written = repr(induce(numbered(*lines, count=5)))
    assert "make deploy" in written and "--assignee {assignee}" in written
    assert "jroe" not in written

    theirs = [session("make test DB=kim_dev") | {"owner": 2}]
    assert "jroe" not in repr(induce([*numbered("make test DB=jroe_dev"), *theirs]))


TYPED = "make test lint gh api pr -m -- -p= {x} } ` $( ) ' \" … é && | ; cd python ./a/1 A=b git"
WORDS = st.sampled_from([*TYPED.split(), "\n"])


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(WORDS, max_size=6).map(" ".join), max_size=3), st.booleans())
def test_whatever_was_typed_gives_valid_workflows(lines, fails):
    steps = [
        shell(f"{start} {line}", "{a" if fails else None)
        for line in lines
        for start in ("", "gh api", "make test")
    ]
    for draft in induce([session(*steps, project="検/{x}")] * 3).values():
        assert all(map(is_valid_name, draft.names))
        build_workflow(draft.steps, draft.variables)


def test_a_line_that_failed_is_told_with_the_form_that_worked():
    refused = shell("pip install -r needs.txt && python -c 'import x'", "error: managed by system")
    assert failures(refused, "pip install -r needs.txt --user && python -c 'import x'") == [
        'A line with `pip install -r needs.txt` failed with "error: managed by system", '
        "and `pip install -r needs.txt --user` worked instead"
    ]


def test_a_setting_that_got_past_an_error_of_the_machine_is_told_without_its_secret():
    errors = "\n".join(f"a_test.go:{line}: cannot sign the new commit" for line in (4, 9))
    stuck = session(shell("go test ./...", errors), "NO_SIGN=1 KEY=mine go test ./...")
    (draft,) = induce([stuck, *numbered("go test ./...")]).values()
    assert "passed with `NO_SIGN=1 KEY=…` (1 session)" in draft.body and "sign " not in draft.body

    (draft,) = induce([stuck] * 3).values()
    assert (
        '`go test` failed with "cannot sign the new commit", and later passed with '
        "`NO_SIGN=1 KEY=…` (3 sessions)"
    ) in draft.body


def test_a_value_that_needs_its_own_flag_is_not_offered_for_other_forms():
    lines = "go test ./cart/a", "go test ./cart/b#", "go test -tags=slow ./cart/slow"
    (draft,) = induce(numbered(*lines) + numbered("go test ./shop/c#")).values()
    assert "`go test -tags=slow ./cart/slow`" in draft.body
    assert "a value such as `./cart/a`\n" in draft.body
    assert draft.body.endswith("Counts are lower bounds.\n")
