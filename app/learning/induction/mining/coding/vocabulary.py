"""What is known of programs in general. Nothing here is about one project."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from app.learning.induction.mining.words import name_words, word_set

# An agent uses these in the same way in any project, to look around or to change files.
_LOOKING = word_set(
    "ack ag awk base64 basename bat break cat cmp code column comm command continue curl cut date "
    "df diff dig dirname du echo egrep exit false fd file find free grep head hexdump hostname id "
    "jobs jq kill killall less ls lsof md5 md5sum more nc netstat nl od open pbcopy pgrep ping "
    "pkill popd printenv printf ps pwd read readlink realpath rg scp seq set sha256sum shasum "
    "sleep sort ss ssh stat strings tail test tr tree true type uname uniq unset wait wc wget "
    "whereis which whoami xxd yq [ :"
)
_EDITING = word_set(
    "apply_patch chmod chown cp gunzip gzip ln mkdir mktemp mv patch perl rm rmdir rsync sed tar "
    "tee touch trash unzip xargs zip"
)
_LOOKING_SUBCOMMANDS = word_set("doc env freeze help info list ls show tree version view why")
_ASKS_FOR_HELP = word_set("--help -h --version -V -VV")
_GIT_LOOKING = word_set("blame branch diff grep log ls-files remote rev-parse show status")

_CONTAINERS_LOOKING = word_set("config images inspect logs ls ps stats top")
_CONTAINERS_RUNNING = word_set("up down restart start stop")

FORGES = word_set("gh glab")
CONTAINERS = word_set("docker docker-compose podman podman-compose")
INTERPRETER = re.compile(r"python[\d.]*|node|ruby|php|tsx|ts-node|(ba|z)?sh|[Rr]script|lua|julia")
# These only start what their next word names.
LAUNCHERS = word_set(
    "run exec x tool npx bunx uvx npm pnpm yarn bun deno make just task mise rake go cargo uv "
    "poetry pdm hatch bundle composer mix dotnet swift gradle gradlew mvn mvnw docker compose "
    "sudo gh glab api"
)


class Purpose(NamedTuple):
    """A sub-task that most projects have."""

    title: str
    # These two complete "… in PROJECT" and "Use it …".
    goal: str
    occasion: str
    # The words of a command that show this purpose.
    signs: frozenset[str] = frozenset()


def _purpose(title: str, goal: str, occasion: str, signs: str = "") -> Purpose:
    return Purpose(title, goal, occasion, word_set(signs))


CHECK = _purpose(
    "check a change",
    "Check a code change",
    "after you fix a bug, implement a feature, refactor or add tests, and before you commit",
    "verify validate precommit lefthook prek ci qa",
)
FORMAT = _purpose(
    "format code",
    "Format the code",
    "after editing code, or when a formatting check fails",
    "fmt format formatter prettier black isort gofmt gofumpt goimports rustfmt spotless pint",
)
LINT = _purpose(
    "avoid lint errors",
    "Run the linter",
    "when lint fails, or to avoid its usual findings as you write code",
    "lint check vet clippy typecheck tsc mypy pyright ruff flake8 pylint eslint biome oxlint "
    "staticcheck rubocop shellcheck phpstan credo ktlint detekt swiftlint analyze",
)
BUILD = _purpose(
    "build",
    "Build the code",
    "to see whether a change compiles, or when the build fails",
    "build compile assemble cmake ninja xcodebuild webpack",
)
TEST = _purpose(
    "run tests",
    "Run the tests",
    "when you add a test, when tests fail, or to confirm a fix",
    "test tests pytest unittest tox nox jest vitest mocha rspec phpunit pest ctest nextest "
    "gotestsum playwright cypress e2e spec coverage",
)
CHECKS = (FORMAT, LINT, BUILD, TEST, CHECK)
MERGE = _purpose(
    "merge upstream changes",
    "Bring a branch up to date",
    "when asked to merge, rebase or fix merge conflicts",
)
INSTALL = _purpose(
    "install dependencies",
    "Install the dependencies",
    "when a package is missing",
    "install sync restore tidy bootstrap setup deps add get download lock vendor",
)
RELEASE = _purpose(
    "release",
    "Release or deploy",
    "when asked to tag, publish or deploy a version",
    "release publish deploy goreleaser twine bump",
)
START = _purpose(
    "start the program",
    "Run the program from source",
    "to try a change by hand, or to reproduce a bug",
    "dev serve server runserver start up preview uvicorn",
)
_SERVICES = _purpose(
    "run the services",
    "Start or stop the containers",
    "when the program or its tests need a service, such as a database",
)
_OTHERS = (
    _purpose(
        "generate code",
        "Regenerate code",
        "after changing a schema or another source of generated files",
        "generate gen codegen proto protoc buf sqlc mockgen",
    ),
    _purpose(
        "migrate the database",
        "Work with database migrations",
        "after changing the database's schema",
        "migrate migration migrations makemigrations alembic db",
    ),
    _purpose("run benchmarks", "Run the benchmarks", "to measure speed", "bench benchmark"),
    _purpose("build the docs", "Build the documentation", "after editing it", "docs mkdocs sphinx"),
)
_PULL_REQUESTS = _purpose(
    "work with pull requests",
    "Work with an existing pull request (PR)",
    "when a task names a PR",
)
_ON_A_FORGE = (
    _purpose(
        "answer review comments",
        "Work through the review comments on a pull request (PR)",
        "when asked to look at, address or respond to PR comments or review feedback",
        "comment comments replies reviews note notes discussions",
    ),
    _purpose(
        "inspect CI runs",
        "See why continuous integration (CI) failed",
        "when a check fails on a pull request or a branch",
        "run runs checks workflow actions ci",
    ),
    _purpose("work with issues", "Work with issues", "when a task names an issue", "issue"),
    _purpose("open a pull request", "Open a pull request (PR)", "when asked for a PR", "create"),
)
_BY_WORD = {
    sign: purpose
    for purpose in (*CHECKS, INSTALL, RELEASE, START, *_OTHERS)
    for sign in purpose.signs
}
# The rest of git is bookkeeping.
_GIT_PROCEDURES = dict.fromkeys(("fetch", "merge", "pull", "rebase"), MERGE)
_GIT_PROCEDURES |= {"tag": RELEASE, "submodule": INSTALL}


def program_of(word: str) -> str:
    return word.rpartition("/")[2]


def is_everyday(words: Sequence[str]) -> bool:
    """Whether a command only looks around, edits files or does routine git work such as commits."""
    program, rest = words[0].removeprefix("/usr").removeprefix("/bin/"), words[1:]
    if program in _LOOKING or program in _EDITING or not _ASKS_FOR_HELP.isdisjoint(rest):
        return True
    if program == "git":
        only_lists = rest[:1] == ("tag",) and (len(rest) == 1 or rest[1].startswith(("-l", "--")))
        return only_lists or not rest or rest[0] not in _GIT_PROCEDURES
    if program in FORGES:
        return not rest or rest[0] in ("auth", "search")
    if program in CONTAINERS:
        return _container_command(words) in _CONTAINERS_LOOKING | _LOOKING_SUBCOMMANDS
    return bool(rest) and rest[0] in _LOOKING_SUBCOMMANDS


def _container_command(words: Sequence[str]) -> str:
    """Such as `up`, in `docker compose -f dev.yml up`."""
    return next((word for word in words[1:] if word.isalpha() and word != "compose"), "")


def may_edit(words: Sequence[str]) -> bool:
    if words[0] == "git":
        return _GIT_LOOKING.isdisjoint(words[1:2])
    return words[0] in _EDITING and (words[0] != "sed" or "-n" not in words)


def purpose_of(head: Sequence[str]) -> Purpose | None:
    """What a command is for, going by the last word of its head that shows a purpose.

    So `ruff format` formats. Within a compound word, the first such part decides. Words for
    starting a program decide only if no other word does, so `migrate dev` migrates.
    """
    if head[0] in CONTAINERS and _container_command(head) in _CONTAINERS_RUNNING:
        return _SERVICES
    if head[0] == "git":
        return _GIT_PROCEDURES.get("".join(head[1:2]))
    if head[0] in FORGES:
        said = set(name_words(" ".join(head)))
        found = (purpose for purpose in (RELEASE, *_ON_A_FORGE) if purpose.signs & said)
        return next(found, _PULL_REQUESTS if len(head) > 1 else None)
    if tuple(head[1:2]) == ("ci",) and head[0] in ("npm", "pnpm", "bun"):
        return INSTALL
    if tuple(head[1:]) == ("run",) and head[0] in ("go", "cargo", "dotnet", "swift"):
        return START
    if tuple(head) == ("make",):
        return BUILD
    shown = [
        _BY_WORD[part]
        for word in reversed(head)
        for part in name_words(program_of(word).replace("pre-commit", "precommit"))
        if part in _BY_WORD
    ]
    return min(shown, key=lambda purpose: purpose is START, default=None)
