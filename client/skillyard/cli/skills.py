"""Looking at skills: list, show, history and diff."""

import base64
from itertools import islice
from typing import Annotated

import typer

from skillyard.cli.checks import print_checks, print_rejection, utility_of
from skillyard.cli.experiences import print_memory
from skillyard.cli.output import note, one_line, print_fields, print_json, print_table, say, warn
from skillyard.cli.shared import (
    ForTask,
    Granularity,
    InNamespace,
    Json,
    Kind,
    Limit,
    MinUtility,
    Skill,
    connect,
)
from skillyard.models import FileDiff, ServedSkill, Version, VersionSummary

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def list_skills(
    namespace: InNamespace = None,
    kind: Kind = None,
    granularity: Granularity = None,
    min_utility: MinUtility = None,
    state: Annotated[
        str | None, typer.Option(help="Instead: retired, merged, quarantined, unserved or any.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Only those with this in their name.")] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the served version of each skill."""
    with connect() as client:
        found = client.list_skills(
            namespace=namespace,
            kind=kind,
            granularity=granularity,
            min_utility=min_utility,
            state=state,
            name=name,
        )
        skills = list(islice(found, limit))
    if as_json:
        print_json(skills)
        return
    heading, detail = ("state", _state_of) if state else ("utility", utility_of)
    rows = ((skill.ref, skill.kind, detail(skill), skill.description) for skill in skills)
    empty = "No such skills." if state or name else "No approved skills."
    print_table(("skill", "kind", heading, "description"), rows, empty)


def _state_of(skill: ServedSkill) -> str:
    if skill.merged_into:
        return f"merged into {skill.merged_into}"
    return "retired" if skill.retired else "served" if skill.served else skill.status


def show(
    skill: Skill,
    file: Annotated[str | None, typer.Option(help="Print this one of its files instead.")] = None,
    original: Annotated[
        bool, typer.Option("--original", help="Print SKILL.md as it was sent, before repairs.")
    ] = False,
    task: ForTask = None,
    as_json: Json = False,
) -> None:
    """Show a version (by default the served one): its record, files, text and memory."""
    if file is not None and original:
        raise typer.BadParameter("give --file or --original, not both.")
    with connect() as client:
        version = client.get_skill(skill, q=task)
        if version.status == "yanked":
            warn(f"{version.ref} was yanked.")
        if original:
            _print_file("SKILL.md", client.get_original(version), as_json=as_json)
        elif file is not None:
            _print_file(file, client.get_file(version, file), as_json=as_json)
        elif as_json:
            print_json(version)
        else:
            _print_version(version)


def history(skill: Skill, limit: Limit = None, as_json: Json = False) -> None:
    """List a skill's versions, newest first."""
    with connect() as client:
        versions = list(islice(client.list_versions(skill), limit))
    if as_json:
        print_json(versions)
        return
    rows = ((v.version, _state(v), v.created_at, v.author, v.description) for v in versions)
    print_table(("version", "status", "published", "author", "description"), rows)


def diff(
    skill: Skill,
    from_version: Annotated[
        int | None,
        typer.Option("--from", help="Otherwise the served version, or the one before. 0 is empty."),
    ] = None,
    to_version: Annotated[
        int | None, typer.Option("--to", help="Otherwise the one in SKILL, or the newest.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what changed between two versions, in all files, scripts first."""
    with connect() as client:
        changes = client.diff(skill, from_version=from_version, to_version=to_version)
        for at, file in enumerate(changes.files):
            if any(remark.code == "too_long" for remark in file.remarks):
                (changes.files[at],) = client.diff(
                    skill,
                    from_version=changes.from_version,
                    to_version=changes.to_version,
                    path=file.path,
                ).files
    if as_json:
        print_json(changes)
        return
    span = f"{changes.namespace}/{changes.name}, {changes.from_version} to {changes.to_version}"
    note(span if changes.files else f"{span}: no changes.")
    for file in changes.files:
        _print_file_diff(file)


def _source(version: VersionSummary) -> str | None:
    if (source := version.source) is None:
        return None
    commit = f"at {source.commit[:10]}" if source.commit else "not committed"
    return f"{source.path} in {source.repository}, {commit}"


def _state(version: VersionSummary) -> str:
    if version.rollout:
        return f"{version.status}, {version.rollout.replace('_', ' ')}"
    return version.status + (", pinned" if version.pinned else ", served" if version.served else "")


def _print_version(version: Version) -> None:
    say(str(version.ref), bold=True)
    print_fields(
        {
            "Title": version.title,
            "Description": version.full_description,
            "Status": _state(version),
            "Kind": list(filter(None, (version.kind, version.granularity))),
            "Utility": utility_of(version),
            "Published": f"{one_line(version.created_at)} by {version.author}",
            "Source": _source(version),
            "Digest": version.digest,
            "Tests": None if version.tests.state == "none" else version.tests.state,
            "Files": [file.path + "*" * file.executable for file in version.files],
        }
    )
    repairs = [warning for warning in version.warnings if warning.code != "yanked"]
    print_checks(version, repairs, pending=version.status == "pending")
    if version.rejection and version.rejection.version != version.version:
        print_rejection(version.rejection)
    for review in version.reviews:
        who = f"{review.decision} by {review.reviewer or 'the registry'}"
        comment = f": {one_line(review.comment)}" if review.comment else ""
        say(f"  review: {who}, {one_line(review.created_at)}{comment}")
    say()
    say(version.body.strip("\r\n"))
    if version.memory.lessons:
        say()
        say("Memory", bold=True)
        print_memory(version.memory)


def _print_file(path: str, content: bytes, *, as_json: bool) -> None:
    try:
        text, encoding = content.decode(), "utf-8"
    except UnicodeDecodeError:
        text, encoding = base64.b64encode(content).decode(), "base64"
    if as_json:
        print_json({"path": path, "encoding": encoding, "content": text})
    elif b"\0" in content:
        note(f"{path} is not text ({len(content):,} bytes). --json gives it whole.")
    else:
        say(content.decode(errors="backslashreplace").removesuffix("\n").removesuffix("\r"))


def _print_file_diff(file: FileDiff) -> None:
    facts = [file.change, *(["binary"] if file.binary else [])]
    if file.change != "removed" and bool(file.executable_before) != bool(file.executable_after):
        facts.append("now executable" if file.executable_after else "no longer executable")
    say(f"{one_line(file.path)} ({', '.join(facts)})", bold=True)
    for remark in file.remarks:
        if remark.code != "mode":
            say(remark.message, fg="yellow")
    # Where only some lines end in a carriage return, it may be all that changed.
    is_mixed = any(remark.code == "mixed_line_endings" for remark in file.remarks)
    for line in file.patch.removesuffix("\n").split("\n") if file.patch else ():
        say(line if is_mixed else line.removesuffix("\r"), fg=_DIFF_COLOURS.get(line[:1]))
