"""A shell line as the commands in it, without redirections and what their output is piped into."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
# A longer line is a script that was written for the occasion.
_MAX_LINE = 4000
_SHELLS = ("sh", "bash", "zsh", "dash")
# These start the program that is named after them and after their own options.
_WRAPPERS = ("time", "env", "timeout", "gtimeout", "nohup", "nice", "exec")
_WRAPPERS_OPTION = re.compile(r"-\S*|[\d.]+[smh]?")
_SETTING = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_ACTIVATES = re.compile(r"(source|\.) \S+|(nvm|rvm|fnm) use( \S+)?|(conda|mamba) activate \S+")
# With one of these in a line, a command can fail though the line does not.
_HIDES_FAILURE = ("||", "&", "if_statement", "for_statement", "while_statement", "negated_command")
_NOT_RUN_HERE = ("command_substitution", "process_substitution", "function_definition")
_FEEDS_INPUT = ("heredoc_redirect", "herestring_redirect")


class Place(NamedTuple):
    """What the earlier parts of a line have set up for a command."""

    # Relative to the project, unless it starts with `/`, `~`, `$` or `..`.
    folder: str = "."
    # Such as `source .venv/bin/activate`.
    activation: str = ""
    settings: tuple[tuple[str, str], ...] = ()


class Command(NamedTuple):
    words: tuple[str, ...]
    place: Place
    is_piped: bool
    # Whether the command reads a here-document or a file. If so, its words alone do not reproduce
    # it.
    takes_input: bool


@dataclass
class Line:
    # Where the line ends up.
    place: Place
    commands: list[Command] = field(default_factory=list)
    hides_failures: bool = False
    writes_files: bool = False


def read_line(source: str, place: Place) -> Line:
    """A line that does not parse has no commands."""
    line = Line(place)
    if len(source) <= _MAX_LINE:
        root = Parser(_BASH).parse(source.encode(errors="replace")).root_node
        if not root.has_error:
            line.hides_failures = sum(node.type != "comment" for node in root.named_children) > 1
            _walk(root, line)
    return line


def _walk(root: Node, line: Line) -> None:
    # A `Place` on the stack ends a subshell, and restores what was set before it.
    waiting: list[Node | Place] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Place):
            line.place = node
        elif node.type == "command":
            _read_command(node, line)
        elif node.type == "declaration_command":
            _export([_unquoted(child) for child in node.children], line)
        elif node.type not in _NOT_RUN_HERE:
            line.hides_failures |= node.type in _HIDES_FAILURE
            line.writes_files |= node.type == "file_redirect" and _is_to_a_file(node)
            waiting += [line.place] if node.type == "subshell" else []
            waiting += reversed(node.children[:1] if node.type == "pipeline" else node.children)


def _read_command(node: Node, line: Line) -> None:
    parts = (child for child in node.named_children if not child.type.endswith("redirect"))
    settings, words = _unwrapped([_unquoted(part) for part in parts])
    if not words:
        return
    if words[0] in ("cd", "pushd"):
        line.place = line.place._replace(folder=_enter(line.place.folder, [*words, "~"][1]))
    elif _ACTIVATES.fullmatch(" ".join(words)):
        line.place = line.place._replace(activation=" ".join(words))
    elif len(words) == 3 and words[0] in _SHELLS and re.fullmatch(r"-[a-z]*c", words[1]):
        inner = read_line(words[2], line.place)
        is_piped = _surroundings(node)[0]
        line.commands += [c._replace(is_piped=c.is_piped or is_piped) for c in inner.commands]
        line.hides_failures |= inner.hides_failures
        line.writes_files |= inner.writes_files
    else:
        place = line.place._replace(settings=(*line.place.settings, *settings))
        line.commands.append(Command(tuple(words), place, *_surroundings(node)))


def _unwrapped(words: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    settings, is_wrapped = [], False
    for at, word in enumerate(words):
        if setting := _SETTING.fullmatch(word):
            settings.append((setting[1], setting[2]))
        elif word in _WRAPPERS:
            is_wrapped = True
        elif not (is_wrapped and _WRAPPERS_OPTION.fullmatch(word)):
            return settings, words[at:]
    return settings, []


def _export(words: list[str], line: Line) -> None:
    if words[0] == "export":
        line.place = line.place._replace(settings=(*line.place.settings, *_unwrapped(words[1:])[0]))


def _enter(folder: str, target: str) -> str:
    # Importing a session rewrites the project's absolute path as `.`, so a target that starts with
    # `.` as its first segment is relative to the project's root.
    is_absolute = target == "." or target.startswith(("./", "~", "$"))
    return posixpath.normpath(target if is_absolute else posixpath.join(folder, target))


def _surroundings(node: Node) -> tuple[bool, bool]:
    """Whether the command is piped, and whether it takes input.

    The grammar hangs the redirections and the pipe of `a && b > x | c` on all of `a && b`.
    """
    is_piped, takes_input = False, any(map(_feeds_input, node.children))
    while (parent := node.parent) and (parent.type != "list" or not node.next_sibling):
        is_piped |= parent.type == "pipeline"
        if parent.type == "redirected_statement":
            takes_input |= any(map(_feeds_input, parent.children))
        node = parent
    return is_piped, takes_input


def _feeds_input(node: Node) -> bool:
    return node.type in _FEEDS_INPUT or (node.type == "file_redirect" and _text(node)[0] == "<")


def _is_to_a_file(redirect: Node) -> bool:
    return not re.fullmatch(r"\d?>&\d|[\d&]?>\s*/dev/null|<.*", _text(redirect))


def _unquoted(node: Node) -> str:
    if node.type in ("concatenation", "command_name", "variable_assignment"):
        return "".join(map(_unquoted, node.children))
    return _text(node)[1:-1] if node.type in ("string", "raw_string") else _text(node)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
