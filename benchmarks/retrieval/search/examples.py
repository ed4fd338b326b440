"""Queries with the library that each is put to, for fitting confidence and for measuring it.

They are split by skill and by person: no skill's tasks, and nobody's prompts, are on both sides.
"""

import random
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import data

Names = tuple[str, ...]
# The size that stands for all skills of the data.
WHOLE = 22_000
SIZES = (3, 20, 50, 500, WHOLE)
_HELD_OUT_PERCENT = 40
_BUSINESS = (
    "marketing|c-level|business|small-business|human-resources|sales|customer-support|legal|finance"
)
# Each subject's repositories, and how the paths of its skills start.
_SUBJECTS = {
    "nvidia": ("NVIDIA/skills", ""),
    "swe": ("GeniusHTX/SWE-Skills-Bench|wshobson/agents", ""),
    "skillsbench": ("UCSB-NLP-Chang/Skill-Usage", ""),
    "frameworks": ("HoangNguyen0403/agent-skills-standard", ""),
    "workflow": ("github/awesome-copilot|obra/superpowers|openai/skills", ""),
    "business": ("alirezarezvani/claude-skills|anthropics/knowledge-work-plugins", _BUSINESS),
    "biology": ("GPTomics/bioSkills", ""),
    "journals": ("brycewang-stanford/Awesome-Journal-Skills", ""),
}
_FAR_FROM_CODING = ("business", "biology", "journals")


# Written by a language model. They are put to libraries whose skills use the same words in passing.
_STEERING = (
    *("git status", "git diff", "continue", "go on", "try again", "run it", "fix the error"),
    *("can you create a PR", "commit and push", "show me the diff", "what changed?", "next step"),
)
# Written by a language model too. These need no skill in any library, even one on coding.
_REPLIES = (
    *("continue", "go on", "go ahead", "try again", "do it", "yes please", "ok thanks", "proceed"),
    *("looks good", "keep going", "next step", "stop", "wait", "undo that", "that's wrong"),
    *("still broken", "it works now", "sounds good, go ahead", "use the second option", "retry"),
    *("never mind", "what do you think?", "are you sure?", "explain that", "skip it", "resume"),
    *("let me think", "good idea", "the first one", "finish the task", "not what I asked for"),
)
# Skills in which "PR" or "continue" has another sense.
_OTHER_SENSE = re.compile("public-relations|press-release|media-relations|publicity|paywall")


class Task(NamedTuple):
    kind: str
    text: str
    # Empty if no skill of the library should be offered.
    relevant: Names
    is_held_out: bool


class Example(NamedTuple):
    task: Task
    subject: str
    size: int
    library: Names


def list_examples(folder: Path, exclusions: Mapping[str, str | None]) -> list[Example]:
    """`exclusions` has what each served skill's description rules out, by the skill's name."""
    draw = random.Random(0)
    rows = [(row["repo"], row["path"], row["name"]) for row in data.library(folder)]
    rows = sorted(row for row in rows if row[2] in exclusions)
    everything = tuple(name for _, _, name in rows)
    subjects = {
        subject: [name for at, path, name in rows if re.match(repo, at) and re.match(start, path)]
        for subject, (repo, start) in _SUBJECTS.items()
    }
    tasks, prompts, chat = _labelled(folder), real_prompts(folder), _other_talk(folder, draw)
    examples: list[Example] = []
    for subject, names in subjects.items():
        own = [task for task in tasks if task.relevant[0] in names]
        unrelated = chat if subject == "nvidia" else []
        if subject in _FAR_FROM_CODING:
            unrelated = prompts + _from_elsewhere(tasks, subjects, subject, draw)
        for size in SIZES:
            libraries = _libraries(names, everything, size, draw)
            examples += _with_right_skill(own, subject, size, libraries, draw)
            # A library that is filled up from all subjects has skills for anything.
            pure = [names[:] if size > len(names) else draw.sample(names, size) for _ in range(6)]
            if size < WHOLE or subject == "journals":
                few = list(map(tuple, pure))
                examples += [Example(task, subject, size, draw.choice(few)) for task in unrelated]
    examples += [Example(task, "all", WHOLE, everything) for task in chat if task.kind == "chat"]
    examples += _remarks(subjects, everything)
    examples += _ruled_out(exclusions, subjects["journals"], draw)
    return examples + list(_look_ups(folder, tuple(draw.sample(everything, 500)), draw))


def is_measured_on(repository: str) -> bool:
    return any(re.match(pattern, repository) for pattern, _ in _SUBJECTS.values())


def real_prompts(folder: Path) -> list[Task]:
    """What people typed to coding agents. All but the busiest person's are held out."""
    people = {}
    for name in ("claude-code", "codex"):
        for session in data.read(folder, f"sessions/{name}"):
            for text in map(str.strip, map(_typed_text, session["lines"])):
                if text and not text.startswith(("<", "[Request interrupted")):
                    people[text] = session["user"]
    ((busiest, _),) = Counter(people.values()).most_common(1)
    return [Task("real", text, (), person != busiest) for text, person in people.items()]


def _typed_text(line: data.Row) -> str:
    if line.get("payload", {}).get("type") == "user_message":
        return str(line["payload"]["message"])
    is_generated = any(line.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary"))
    if line.get("type") != "user" or is_generated:
        return ""
    content = line["message"]["content"]
    return content if isinstance(content, str) else "\n".join(b.get("text", "") for b in content)


def _labelled(folder: Path) -> list[Task]:
    rows = [("authors", row["query"], row["relevant"]) for row in data.queries(folder)]
    for name, short, text in (line.split("\t") for line in _lines("prompts.tsv")):
        rows += [("short", short, [name]), ("written", text, [name])]
    return [Task(kind, text, tuple(names), _is_held_out(names[0])) for kind, text, names in rows]


def _other_talk(folder: Path, draw: random.Random) -> list[Task]:
    chores = sorted({row["task"] for row in data.read(folder, "episodes/webarena-tasks")})
    texts = {"chat": _lines("chat.txt"), "chores": draw.sample(chores, 100)}
    return [Task(kind, text, (), _is_held_out(text)) for kind in texts for text in texts[kind]]


def _from_elsewhere(
    tasks: list[Task], subjects: Mapping[str, list[str]], subject: str, draw: random.Random
) -> list[Task]:
    """Without these, the fit could learn to answer whatever is written in an author's style."""
    far = {*subjects["swe"], *subjects["frameworks"]}
    far |= {*subjects["business" if subject == "biology" else "nvidia"]}
    chosen = draw.sample([task for task in tasks if task.relevant[0] in far], 120)
    return [task._replace(kind="elsewhere", relevant=()) for task in chosen]


def _libraries(names: list[str], everything: Names, size: int, draw: random.Random) -> list[Names]:
    if size == WHOLE:
        return [everything]
    if size > len(names):
        return [tuple(dict.fromkeys([*names, *draw.sample(everything, size - len(names))]))]
    # Skills that are neighbours in a repository are the hardest to tell apart.
    ordered = names if size >= 50 else draw.sample(names, len(names))
    count = round(len(names) / size)
    return [
        tuple(ordered[len(names) * n // count : len(names) * (n + 1) // count])
        for n in range(count)
    ]


def _with_right_skill(
    tasks: Sequence[Task], subject: str, size: int, libraries: list[Names], draw: random.Random
) -> Iterator[Example]:
    for library in libraries:
        held = set(library)
        own = [task for task in tasks if task.relevant[0] in held]
        yield from (Example(task, subject, size, library) for task in own)
        for side in (False, True):
            brief = [
                t for t in own if t.is_held_out == side and t.kind != "short" and len(t.text) < 400
            ]
            draw.shuffle(brief)
            short = [t for t in own if t.is_held_out == side and t.kind == "short"]
            draw.shuffle(short)
            for two in zip(short[::4], short[1::4], strict=False):
                yield Example(_joined(two, " with "), subject, size, library)
            for three in zip(brief[::6], brief[1::6], brief[2::6], strict=False):
                yield Example(_joined(three, "\n\n"), subject, size, library)


def _joined(tasks: Sequence[Task], separator: str) -> Task:
    relevant = tuple({task.relevant[0]: None for task in tasks})
    text = separator.join(task.text for task in tasks)
    return Task("several", text, relevant, tasks[0].is_held_out)


def _remarks(subjects: Mapping[str, list[str]], everything: Names) -> Iterator[Example]:
    libraries = [
        (subject, library)
        for subject in ("nvidia", "frameworks", *_FAR_FROM_CODING)
        for library in _libraries(subjects[subject], everything, 50, random.Random(0))[:8]
    ]
    libraries.append(("business", tuple(filter(_OTHER_SENSE.search, everything))))
    for (subject, library), text in product(libraries, _STEERING):
        yield Example(Task("steering", text, (), True), subject, 50, library)
    for size, text in product(SIZES[1:], _REPLIES):
        for subject in ("swe", "workflow") if size < WHOLE else ("swe",):
            for library in _libraries(subjects[subject], everything, size, random.Random(0))[:3]:
                yield Example(Task("steering", text, (), True), subject, size, library)


def _ruled_out(
    exclusions: Mapping[str, str | None], journals: list[str], draw: random.Random
) -> Iterator[Example]:
    """The first thing that a description rules out, as a query to a library of only that skill."""
    for name in draw.sample(sorted(exclusions.keys() - set(journals)), len(exclusions) // 5):
        first = re.split(r"[,;.(\u2014]| or | use | see ", exclusions[name] or "")[0]
        if text := re.sub(r"(?i)^(for|to|when)\W+", "", first).strip():
            yield Example(Task("excluded", text, (), _is_held_out(name)), "all", 1, (name,))


def _look_ups(folder: Path, library: Names, draw: random.Random) -> Iterator[Example]:
    """A name with a typo, and an identifier that one skill has. Nothing is fitted to these."""
    held = set(library)
    texts = {row["name"]: row["text"] for row in data.library(folder) if row["name"] in held}
    found = {name: sorted({*re.findall(r"\b[a-z]+_[a-z]+\b", texts[name])}) for name in library}
    holders = Counter(word for words in found.values() for word in words)
    for name in library[:200]:
        queries = {"name": with_typo(name, draw)}
        if own := [word for word in found[name] if holders[word] == 1]:
            queries["identifier"] = draw.choice(own)
        for kind, text in queries.items():
            yield Example(Task(kind, text, (name,), is_held_out=True), "all", len(library), library)


def with_typo(name: str, draw: random.Random) -> str:
    at = draw.randrange(max(len(name) - 1, 1))
    return name[:at] + name[at : at + 2][::-1] + name[at + 2 :]


def _is_held_out(key: str) -> bool:
    return zlib.crc32(key.encode()) % 100 < _HELD_OUT_PERCENT


def _lines(name: str) -> list[str]:
    return Path(__file__).with_name(name).read_text().splitlines()[1:]
