"""The real `skills` CLI against a feed: it must drop no skill, starve no search, and update."""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import httpx

from app.errors import SkillyardError
from app.settings import Settings
from app.skill_format import SKILL_MD, Limits, from_markdown
from benchmarks.support.data import Row, add_data_argument, library
from benchmarks.support.harness import print_table, registry_server

CLI = "skills@1.7.1"
PER_REPAIR = 12


def _skill(name: str, description: str = "A made-up skill.", more: str = "") -> str:
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nDo it.\n"


# Skills that the CLI would drop if they were served unrepaired. Public skills seldom have these
# faults.
AWKWARD = [
    _skill("2048").encode(),
    _skill("1e3").encode(),
    _skill("0o17").encode(),
    _skill("null").encode(),
    _skill("résumé-写作").encode(),
    _skill("numeric-description", "12345").encode(),
    _skill("octal-description", "0o17").encode(),
    _skill("emoji-description", "Party \U0001f389\U0001f389\U0001f389. " * 90).encode(),
    _skill("repeated-key", more="license: MIT\nlicense: MIT\n").encode(),
    _skill("byte-order-mark").encode("utf-8-sig"),
    _skill("wide").encode("utf-16"),
    _skill("windows", "Café menus.").replace("\n", "\r\n").encode("cp1252"),
    _skill("old-mac").replace("\n", "\r").encode(),
    _skill("padded-fences").replace("---\n", "--- \n").encode(),
    _skill("terminal-escape", "In \x1b[31mred\x1b[0m.").encode(),
    ("\n\n" + _skill("blank-lines-first")).encode(),
    f"```markdown\n{_skill('fenced')}```\n".encode(),
]
INTERNAL = _skill("hidden", more="metadata:\n  internal: true\n  version: 1.0\n").encode()


@dataclass(frozen=True)
class Cli:
    """Runs in a project and a home of its own, so the user's agents are not touched."""

    folder: Path

    def install(self) -> None:
        (self.folder / "project").mkdir(parents=True)
        options = ["--prefix", str(self.folder), "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", "--loglevel=error", *options, CLI], check=True)

    def run(self, *arguments: str) -> None:
        quiet = {"DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
        done = subprocess.run(
            [self.folder / "node_modules/.bin/skills", *arguments],
            cwd=self.folder / "project",
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder / "home"), **quiet},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"`skills {arguments[0]}` failed:\n{done.stdout}{done.stderr}")

    def installed(self, name: str) -> bytes | None:
        path = self.folder / "project/.claude/skills" / name / SKILL_MD
        return path.read_bytes() if path.exists() else None


def choose(rows: Iterable[Row], count: int) -> list[Row]:
    """Some of each kind of repair that the library needs, and the rest at random."""
    limits, shuffled = Limits.from_settings(Settings()), list(rows)
    random.Random(0).shuffle(shuffled)
    seen: Counter[str] = Counter()
    repaired, others = [], []
    for row in shuffled:
        try:
            package = from_markdown(row["text"].encode(), limits, name=row["name"])
        except SkillyardError:
            continue
        codes = {warning.code for warning in package.warnings}
        if any(seen[code] < PER_REPAIR for code in codes):
            seen.update(codes)
            repaired.append(row)
        else:
            others.append(row)
    return [*repaired, *others][:count]


def serve(api: httpx.Client, content: bytes, name: str | None, repairs: Counter[str]) -> str:
    """Publish and approve. Gives the name that it got."""
    headers, params = {"Content-Type": "text/markdown"}, {"name": name} if name else {}
    reply = api.post("/v1/skills", content=content, headers=headers, params=params)
    version = reply.raise_for_status().json()
    path = f"/v1/skills/default/{version['name']}/versions/{version['version']}"
    api.post(f"{path}/reviews", json={"decision": "approve"}).raise_for_status()
    repairs.update({warning["code"] for warning in version["warnings"]})
    return str(version["name"])


def served(api: httpx.Client, name: str, number: int) -> bytes:
    path = f"/v1/skills/default/{name}/versions/{number}/files/{SKILL_MD}"
    return api.get(path).raise_for_status().content


def search_times(api: httpx.Client, is_over: Callable[[], bool]) -> list[float]:
    """Another caller searches all the while. A refusal fails the check."""
    times: list[float] = []
    while not is_over():
        started = time.perf_counter()
        query = {"q": f"merge {len(times)} PDF files at {started:.0f}"}
        api.post("/v1/search", json=query).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(0.05)
    return times


def _spread(times: list[float]) -> tuple[int, int, int]:
    return len(times), round(median(times)), round(quantiles(times, n=20)[-1])


def check(api: httpx.Client, cli: Cli, rows: list[Row]) -> bool:
    public: Counter[str] = Counter()
    made_up: Counter[str] = Counter()
    names = [serve(api, row["text"].encode(), row["name"], public) for row in rows]
    names += [serve(api, content, None, made_up) for content in AWKWARD]
    kinds = sorted(public | made_up)
    print_table(["Repair", "Public", "Made up"], [(k, public[k], made_up[k]) for k in kinds])

    hidden = serve(api, INTERNAL, None, Counter())
    feed = api.post("/v1/feeds", json={}).raise_for_status().json()
    internal = {one["skill"] for one in feed["warnings"] if one["code"] == "internal"}
    started = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(cli.run, "add", feed["url"], "--agent", "claude-code", "--yes")
        during = search_times(api, adding.done)
        adding.result()
    seconds = time.perf_counter() - started
    after = search_times(api, lambda: time.perf_counter() > started + 2 * seconds)
    expected = {name: None if name in internal else served(api, name, 1) for name in names}
    wrong = [name for name, md in (expected | {hidden: None}).items() if cli.installed(name) != md]
    print(f"\n{len(rows)} public and {len(AWKWARD)} made-up skills, added in {seconds:.1f} s")
    print(f"Dropped or altered: {', '.join(wrong) or 'none'}")
    print(f"Hidden as internal, and named to the feed's creator: {', '.join(sorted(internal))}")
    print_table(
        ["Searches", "Answered", "Median ms", "95th percentile ms"],
        [("during the install", *_spread(during)), ("after it", *_spread(after))],
    )

    serve(api, rows[0]["text"].encode() + b"\nOne more step.\n", rows[0]["name"], Counter())
    cli.run("update", "--project", "--yes")
    updated = cli.installed(names[0]) == served(api, names[0], 2)
    print(f"`skills update` picked up version 2 of {names[0]}: {'yes' if updated else 'NO'}")
    return updated and not wrong


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-skills-cli", description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--count", type=int, default=200, help="how many public skills")
    arguments = parser.parse_args()
    if shutil.which("npm") is None:
        raise SystemExit("This check needs Node 20 or later, with npm.")
    rows = choose(library(arguments.data), max(arguments.count, 1))
    with (
        tempfile.TemporaryDirectory(prefix="skillyard-cli-") as scratch,
        tempfile.TemporaryDirectory(prefix="skillyard-data-") as data,
        registry_server(Path(data)) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as api,
    ):
        api.headers["Authorization"] = f"Bearer {server.admin_token}"
        cli = Cli(Path(scratch))
        cli.install()
        passed = check(api, cli, rows)
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
