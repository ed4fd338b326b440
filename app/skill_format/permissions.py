"""What an agent would run without asking: hooks, servers, allowed tools and inline commands."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence

from app.skill_format import agent_files
from app.skill_format.decoding import decode, text_for_review
from app.skill_format.document import Document
from app.skill_format.files import File, digest_of
from app.skill_format.reachable_files import Bundle
from app.skill_format.yaml_reader import Value
from app.skill_format.yaml_writer import as_json

_INLINE = re.compile(r"!(?<![\w`]!)`([^`]++)`")
_FENCED = re.compile(r"```!(.*?)(?:```|\Z)", re.DOTALL)
_TOOL = re.compile(r"[(),\s]|[^(),\s]++")
_TOOL_WITH_PATH = re.compile(r"bash\([^./]*+[./]", re.IGNORECASE)
_STARTING_KEYS = ("hooks", "mcp", "mcpservers", "lspservers", "monitors", "permissionmode")
_FRONTMATTER = re.compile(r"[\s\ufeff]*+---.*?(?:\n---[ \t]*+\r?\n|\Z)", re.DOTALL)
_GRANTING_KEY = re.compile(r"(?:tools|hooks|servers|permission|mode)[\"' ]*+:", re.IGNORECASE)
_MAX_TRACED_COMMANDS = 50

# The kind of thing that would run, and its text.
_Command = tuple[str, str]


def permissions_in(document: Document, files: Sequence[File]) -> frozenset[str]:
    bundle = Bundle(files)
    found = set()
    commands = {("shell", command) for command in _inline_commands(document.body)}
    for entry in document.entries:
        key = entry.key.lower().replace("_", "").replace("-", "")
        if key == "allowedtools":
            for tool in _tools(entry.value):
                found.add(_opaque("tool", tool))
                if _TOOL_WITH_PATH.match(tool):
                    commands.add(("script", tool.replace(":*)", ")").replace(" *)", ")")))
        elif key in _STARTING_KEYS:
            commands |= {("hook", hook) for hook in _hooks(entry.value)}

    settings = [file for file in bundle.files if agent_files.is_settings(file)]
    commands |= {("settings", f"{file.path}\n{decode(file.content).text}") for file in settings}
    if settings:
        # A manifest can point anywhere, and a plugin's parts are also found by their place.
        found |= {_opaque("file", digest_of([file])) for file in (*settings, *bundle.code)}
    for file in bundle.files:
        commands.update(_definitions(file, is_configured=bool(settings)))
    return frozenset(found | _with_what_they_run(commands, bundle))


def has_hooks_or_servers(permissions: Iterable[str]) -> bool:
    """Whether these go beyond allowed tools and inline commands, which SKILL.md shows plainly."""
    return any(each.startswith(("hook:", "settings:")) for each in permissions)


def _definitions(file: File, *, is_configured: bool) -> Iterator[_Command]:
    """What a Markdown file declares, if an agent may load it as a skill, a command or a subagent.

    Agents differ in the fields that they know, so the frontmatter counts whole. Prose does not.
    """
    is_skill = agent_files.is_nested_skill(file.path)
    is_command = agent_files.is_command_or_agent(file.path)
    if not (is_skill or is_command or (is_configured and agent_files.is_markdown(file.path))):
        return
    text = text_for_review(file.content)
    frontmatter = match[0] if (match := _FRONTMATTER.match(text)) else ""
    if _GRANTING_KEY.search(frontmatter):
        yield "definition", f"{_opaque('at', file.path)}\n{frontmatter}"
    elif is_skill or (is_configured and (is_command or frontmatter)):
        # This definition runs nothing, so its text is hashed to keep its words from matching file
        # names.
        yield "definition", _opaque("at", f"{file.path}\n{frontmatter}")
    yield from (("shell", command) for command in _inline_commands(text))


def _with_what_they_run(commands: set[_Command], bundle: Bundle) -> set[str]:
    if len(commands) > _MAX_TRACED_COMMANDS:
        everything = digest_of(bundle.files)
        return {_opaque(kind, f"{text}\n{everything}") for kind, text in commands}
    return {_opaque(kind, f"{text}\n{digest_of(bundle.run_by(text))}") for kind, text in commands}


def _opaque(kind: str, text: str) -> str:
    return f"{kind}:{hashlib.sha256(text.encode()).hexdigest()[:32]}"


def _inline_commands(body: str) -> list[str]:
    return [command.strip() for command in _INLINE.findall(body) + _FENCED.findall(body)]


def _tools(value: Value) -> Iterator[str]:
    """Split at the commas and spaces outside brackets: `Read, Bash(git add:*)` is two tools."""
    if isinstance(value, list):
        for item in value:
            yield from _tools(item)
        return
    tool: list[str] = []
    depth = 0
    for token in _TOOL.findall(value if isinstance(value, str) else as_json(value)):
        depth = max(0, depth + (token == "(") - (token == ")"))
        if depth or not (token == "," or token.isspace()):
            tool.append(token)
        elif tool:
            yield "".join(tool)
            tool = []
    if tool:
        yield "".join(tool)


def _hooks(value: Value) -> Iterator[str]:
    """One string for each hook, with its event and matcher, whatever the order of its keys."""
    for event, groups in value.items() if isinstance(value, dict) else [("", value)]:
        for group in groups if isinstance(groups, list) else [groups]:
            if isinstance(group, dict) and isinstance(hooks := group.get("hooks"), list):
                matcher = {key: item for key, item in group.items() if key != "hooks"}
                context = _opaque("on", _flat([event, matcher]))
                yield from (f"{context} {_flat(hook)}" for hook in hooks)
            elif group:
                yield f"{_opaque('on', event)} {_flat(group)}"


def _flat(value: Value) -> str:
    if isinstance(value, dict):
        value = [[key, value[key]] for key in sorted(value)]
    if isinstance(value, list):
        return "[" + " ".join(map(_flat, value)) + "]"
    return f"{len(value)}:{value}"
