"""What an attempt is given. Nothing here reads a case's checks or its expected answer."""

from collections.abc import Sequence

from app.settings import KIB
from app.skill_format import SKILL_MD, File, read_body
from app.skill_format.decoding import decode, looks_binary

# The size limit of a prompt, in bytes, for a client's model, whose context size is not known.
USUAL_ROOM = 64 * KIB
_ASSISTANT = "You are a helpful assistant. Answer the user's request."
_HAS_SKILL = "Follow this skill where it applies."


def agent_prompt(prompt: str, inputs: Sequence[File]) -> str:
    if unnamed := [file.path for file in inputs if file.path not in prompt]:
        return f"{prompt}\n\nInput files in the working folder: {', '.join(unnamed[:50])}"
    return prompt


def chat_messages(
    prompt: str, inputs: Sequence[File], skill: Sequence[File], room: int
) -> list[dict[str, str]]:
    """A chat model cannot open files, so it gets SKILL.md whole, and such others as fit."""
    request = "\n\n".join([prompt, *map(_shown, inputs)])
    system = _ASSISTANT
    if skill:
        body = read_body(next(file.content for file in skill if file.path == SKILL_MD)).strip()
        system += f" {_HAS_SKILL}\n\n{body}"
        named = (file for file in skill if file.path != SKILL_MD and file.path in body)
        for file in sorted(named, key=lambda file: len(file.content)):
            if len(f"{system}{request}".encode()) + len(file.content) > room:
                break
            if len(f"{system}{request}\n\n{(shown := _shown(file))}".encode()) <= room:
                system += f"\n\n{shown}"
    return [{"role": "system", "content": system}, {"role": "user", "content": request}]


def _shown(file: File) -> str:
    text = decode(file.content).text
    return f"=== {file.path}\n{'(not text)' if looks_binary(text) else text}"
