"""What hooks say to the model and to the person."""

from collections.abc import Collection, Sequence
from pathlib import Path

from skillyard._hooks.connections import Connection, Json, LoggedOut, Refused

_MAX_LISTED = 40


def hook_output(event: str, for_model: Sequence[str], for_person: str | None = None) -> Json:
    output: Json = {"systemMessage": for_person} if for_person else {}
    if context := "\n".join(filter(None, for_model)):
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    return output


def identity(skill: Json) -> str:
    return f"{skill['namespace']}/{skill['name']}"


def skills_given(skills: Sequence[Json]) -> str:
    return "Skillyard: " + ", ".join(identity(one).removeprefix("default/") for one in skills)


def how_to_report(episode: str) -> str:
    return (
        f"Skillyard episode: {episode}. If a skill was wrong or left something out, say so with "
        "the report_experience tool."
    )


def files_at(skill: Json, folder: Path) -> str:
    return f"The full text and the files of {identity(skill)} are in {folder}"


def files_coming(skill: Json, folder: Path) -> str:
    return (
        f"The files of {identity(skill)} are being downloaded to {folder}\n"
        "If they are not there yet, use the get_skill_file tool."
    )


def files_missing(skill: Json) -> str:
    return f"The files of {identity(skill)} could not be downloaded and verified."


def failure(connection: Connection, error: Exception) -> str:
    if isinstance(error, LoggedOut):
        return (
            f"Skillyard: prompts get no skills until you run `skillyard login {connection['url']}`."
        )
    if isinstance(error, Refused) and error.status == 401 and b"skillyard login" in error.reply:
        return (
            "Skillyard: your login has ended, so prompts get no skills. "
            f"Log in again with `skillyard login {connection['url']}`."
        )
    if isinstance(error, Refused):
        cause = "refused the token" if error.status in (401, 403) else f"answered {error.status}"
    elif isinstance(error, TimeoutError):
        cause = "did not answer in time"
    else:
        cause = "cannot be reached" if isinstance(error, OSError) else "gave an unexpected reply"
    return (
        f"Skillyard: {connection['url']} {cause}, so this prompt has no skills. "
        f"See `skillyard connect {connection['agent']} --check`."
    )


def lessons_exist(files: Sequence[Path]) -> str:
    names = [path.parent.name for path in sorted(files)]
    listed = ", ".join(names[:_MAX_LISTED]) + " and more" * (len(names) > _MAX_LISTED)
    file_names = " or ".join(sorted({path.name for path in files}))
    return (
        f"Other agents left lessons about these installed skills: {listed}. When you use one, "
        f"also read {file_names} beside its SKILL.md, unless you were given those lessons."
    )


def skills_removed(names: Collection[str], set_aside: Collection[Path]) -> str | None:
    sentences = []
    if names:
        sentences.append(f"Removed, as no longer served: {', '.join(sorted(names))}.")
    if set_aside:
        places = ", ".join(sorted(map(str, set_aside)))
        sentences.append(f"Withdrawn, and moved with your changes to {places}.")
    return " ".join(["Skillyard:", *sentences]) if sentences else None
