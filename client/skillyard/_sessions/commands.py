"""A shell command without the text that it writes into files.

A command can carry a file's contents in a here-document, an `echo`, a `sed` script, an inline
program or any quoted argument. So a word is kept only if a rule here allows it.
"""

import re
import shlex
from dataclasses import dataclass, field
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

OMITTED = "…"

_BASH = Language(tree_sitter_bash.language())
_MAX_WORD = 300
_MAX_COMMAND = 4000
# A syntax tree takes hundreds of times the memory of its source.
_MAX_PARSED = 100_000
# A flag, name, path, URL, variable or test pattern.
_PLAIN = re.compile(r"[\w@%+=:,./~^$*?|&#!(){}\[\]\\-]*")
_PATH_WITH_SPACES = re.compile(r"[~.]?/\w[\w./ -]*")
_PATH = re.compile(r"(?![sy]/.*/)[\w@+~*${}-]*[./][\w@+~*${}./-]*")
_FLAG_OR_RANGE = re.compile(r"-[a-zA-Z]{1,3}\d*|--[a-z-]*|-?\d+|\d+(,(\d+|\$))?p|")
# Their values are one line that describes or selects, such as a commit's subject.
_PHRASE_OPTIONS = {"-m", "-am", "--message", "--title", "-k", "-run", "--grep", "--filter"}
# Their values are data, even when they are a single word.
_DATA_OPTION = re.compile(r"--(data[\w-]*|body|content|text|value|(raw-)?field)")
_DATA_FLAGS = {"curl": ("-d", "-F", "--json"), "gh": ("-f", "-F", "-b")}
# `gh api` takes `-f name=value`. These names are the API's own, and never part of the data.
_FIELD_NAME = re.compile(r"(body|query|title|state|event|in_reply_to|commit_id|path|line)=")

_SHELLS = {"sh", "bash", "zsh", "dash"}
# All of their operands are text.
_PRINTERS = {"echo", "printf", "print", "yes", "sd", "set-content", "add-content", "write-output"}
# Their first operand is a script or a pattern, and the others are files.
_FILTERS = {"sed", "gsed", "awk", "gawk", "perl", "jq", "yq", "grep", "egrep", "rg", "ag", "ex"}
_TEXTS_AFTER_OPTION = {"-e": 1, "--expression": 1, "--regexp": 1, "--arg": 2, "--argjson": 2}
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|php|deno|bun|rscript|lua|pwsh|powershell")
_CODE_OPTION = re.compile(r"-[a-zA-Z]?[ce]|-[pr]|--eval|eval|-Command")
_CALLED = re.compile(r"([\w.]*)\s*\(")
_HARMLESS_CALLS = {"print", "console.log", "require", "len", "exit", "sys.exit"}

_LITERALS = {"word", "number", "string", "raw_string", "ansi_c_string", "translated_string"}
_LITERALS |= {"concatenation", "string_content", "regex", "extglob_pattern", "expansion"}
_STORES_WORDS = {"variable_assignment", "for_statement", "array"}
_SUBSTITUTION = re.compile(r"\$\(|`|[<>]\(")
_HARMLESS_REDIRECT = re.compile(r"\d?>&\d|[\d&]?>\s*/dev/null")


@dataclass(frozen=True)
class Invocation:
    """One program of a command line, with its words unquoted. They are never sent."""

    words: list[str]
    is_piped_into: bool

    @property
    def program(self) -> str:
        return program_name(self.words[0])


@dataclass
class Command:
    # The only part that may be shared.
    text: str
    invocations: list[Invocation] = field(default_factory=list)
    # After a pipe, `;` or `||`, the exit code says nothing of the programs that came before.
    hides_failures: bool = False
    redirects_input: bool = False

    @property
    def has_inline_program(self) -> bool:
        """Whether an interpreter takes its code from an argument or from standard input."""
        return any(
            _INTERPRETER.fullmatch(program_name(word))
            and (following in ("", "-") or _CODE_OPTION.fullmatch(following))
            for each in self.invocations
            for word, following in pairwise([*each.words, ""])
        )


def read_command(source: str) -> Command:
    encoded = source.encode(errors="replace")
    root = Parser(_BASH).parse(encoded[:_MAX_PARSED]).root_node
    if root.has_error or len(encoded) > _MAX_PARSED:
        # Without a parse, nothing after the program's name is known to be safe.
        program = re.match(r"\s*([a-z0-9./_-]{1,40} )?", source)
        return Command(f"{(program and program[1]) or ''}{OMITTED}")
    reader = _Reader(root)
    text = reader.rewritten(encoded).strip()
    if len(text) > _MAX_COMMAND:
        text = f"{text[:_MAX_COMMAND].rpartition(' ')[0]} {OMITTED}"
    reader.command.text = text
    return reader.command


def program_name(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".exe")


def unwrapped(words: list[str]) -> str:
    """The command line for a list of arguments, without the `bash -lc` that Codex adds."""
    if len(words) == 3 and program_name(words[0]) in _SHELLS and words[1].endswith("c"):
        return words[2]
    return shlex.join(words)


def is_path(word: str) -> bool:
    return len(word) <= _MAX_WORD and _PATH.fullmatch(word) is not None


class _Reader:
    def __init__(self, root: Node) -> None:
        self.command = Command("")
        self._replacements: list[tuple[int, int, str]] = []
        self._judged: set[Node] = set()
        nodes = _descendants(root)
        # If no output is redirected, piped or captured, what `echo` prints reaches no file.
        self._diverts_output = any(map(_diverts_output, nodes))
        self._stored_words_may_be_text = self._diverts_output and any(
            node.type in ("heredoc_body", "herestring_redirect")
            or (node.type == "word" and program_name(_text(node)) in _PRINTERS)
            for node in nodes
        )
        statements = [node for node in root.named_children if node.type != "comment"]
        self.command.hides_failures = len(statements) > 1
        for node in nodes:
            self._visit(node)

    def rewritten(self, source: bytes) -> str:
        parts: list[bytes] = []
        position = 0
        for start, end, text in sorted(self._replacements, key=lambda each: (each[0], -each[1])):
            # Replacements can be nested, and the outer replacement covers those inside it.
            if start >= position:
                parts += source[position:start], text.encode()
                position = end
        return b"".join([*parts, source[position:]]).decode(errors="replace")

    def _visit(self, node: Node) -> None:
        if node in self._judged:
            self._judged.update(node.children)
        elif node.type == "command":
            self._visit_command(node)
        elif node.type == "heredoc_redirect":
            self._omit_heredoc(node)
        elif node.type == "herestring_redirect":
            self._replace(node, f"<<< {OMITTED}")
        elif node.type == "comment":
            self._replace(node, "")
        elif node.type in ("pipeline", "||", "&"):
            self.command.hides_failures = True
        elif node.type == "<":
            self.command.redirects_input = True
        elif node.type in _LITERALS:
            self._visit_literal(node)

    def _visit_literal(self, node: Node) -> None:
        is_stored = node.parent is not None and node.parent.type in _STORES_WORDS
        if is_stored and self._stored_words_may_be_text:
            self._replace(node, OMITTED)
        elif node.named_child_count and _SUBSTITUTION.search(_text(node)):
            return  # Its parts are judged one by one.
        elif _is_plain(_unquoted(node)):
            self._judged.update(node.children)
        else:
            self._replace(node, OMITTED)

    def _omit_heredoc(self, node: Node) -> None:
        parts = {child.type: child for child in node.children}
        if body := parts.get("heredoc_body"):
            end = parts.get("heredoc_end")
            last = end.start_byte if end else node.end_byte
            self._replacements.append((body.start_byte, last, f"{OMITTED}\n"))

    def _visit_command(self, command: Node) -> None:
        name = command.child_by_field_name("name")
        nodes = [*([name] if name else []), *command.children_by_field_name("argument")]
        nodes += _arguments_after_redirects(command)
        words = [_unquoted(node) for node in nodes]
        if not words:
            return None
        self.command.invocations.append(Invocation(words, _is_piped_into(command)))
        # `sudo`, `xargs`, `find -exec` and the like start a program that is named further on.
        for at, word in enumerate(words):
            program, rest = program_name(word), nodes[at + 1 :]
            if program in _PRINTERS:
                return self._visit_printed(rest, is_echo=at == 0 and program == "echo")
            if program in _FILTERS:
                return self._visit_filter(rest)
        return self._visit_options(nodes, words)

    def _visit_printed(self, nodes: list[Node], *, is_echo: bool) -> None:
        if nodes and (self._diverts_output or not is_echo):
            self._replacements.append((nodes[0].start_byte, nodes[0].end_byte, OMITTED))
            for node in nodes[1:]:
                self._replacements.append((node.start_byte - 1, node.end_byte, ""))

    def _visit_filter(self, nodes: list[Node]) -> None:
        has_script, values_to_come = False, 0
        for node in nodes:
            word = _unquoted(node)
            if _FLAG_OR_RANGE.fullmatch(word):
                has_script |= word.endswith("p") and word[0].isdigit()
            elif values_to_come or not (has_script and is_path(word)):
                self._replace(node, OMITTED)
                has_script = True
            values_to_come = _TEXTS_AFTER_OPTION.get(word, max(values_to_come - 1, 0))

    def _visit_options(self, nodes: list[Node], words: list[str]) -> None:
        programs: set[str] = set()
        has_interpreter = False
        for node, option, word in zip(nodes[1:], words, words[1:], strict=False):
            programs.add(program_name(option))
            has_interpreter |= _INTERPRETER.fullmatch(program_name(option)) is not None
            flag, equals, _ = word.partition("=")
            if re.fullmatch(r"-[a-z]*c", option) and programs & _SHELLS:
                self._visit_inner_shell(node, word)
            elif has_interpreter and _CODE_OPTION.fullmatch(option):
                self._keep_if(node, not self._diverts_output and _only_prints(word))
            elif _takes_data(option, programs):
                field = _FIELD_NAME.match(word) if "gh" in programs and option != "-b" else None
                self._replace(node, f"{field[0] if field else ''}{OMITTED}")
            elif equals and _takes_data(flag, programs):
                self._replace(node, f"{flag}={OMITTED}")
            elif option in _PHRASE_OPTIONS and not _SUBSTITUTION.search(word):
                self._keep_if(node, _is_one_line(word))

    def _visit_inner_shell(self, node: Node, source: str) -> None:
        inner = read_command(source)
        self.command.invocations += inner.invocations
        self.command.hides_failures |= inner.hides_failures
        self.command.redirects_input |= inner.redirects_input
        # The inner command was read alone, so its printed text was kept. If the outer command
        # diverts output, that text may reach a file, and must be omitted.
        prints = any(each.program in _PRINTERS for each in inner.invocations)
        self._replace(node, OMITTED if prints and self._diverts_output else shlex.quote(inner.text))

    def _keep_if(self, node: Node, is_allowed: bool) -> None:
        if is_allowed:
            self._judged.add(node)
        else:
            self._replace(node, OMITTED)

    def _replace(self, node: Node, text: str) -> None:
        self._replacements.append((node.start_byte, node.end_byte, text))
        self._judged.update([node, *node.children])


def _descendants(root: Node) -> list[Node]:
    """In the order of the source, parents first."""
    nodes, waiting = [], [root]
    while waiting:
        nodes.append(node := waiting.pop())
        waiting += reversed(node.children)
    return nodes


def _arguments_after_redirects(command: Node) -> list[Node]:
    """In `echo > file text`, the grammar takes `text` for a second destination."""
    statement = command
    while statement.parent and statement.parent.type in ("list", "pipeline"):
        if statement.next_sibling:
            return []
        statement = statement.parent
    if not statement.parent or statement.parent.type != "redirected_statement":
        return []
    redirects = statement.parent.children_by_field_name("redirect")
    return [node for each in redirects for node in each.children_by_field_name("destination")[1:]]


def _diverts_output(node: Node) -> bool:
    if node.type == "file_redirect":
        return not _HARMLESS_REDIRECT.fullmatch(_text(node))
    return node.type in ("pipeline", "command_substitution", "process_substitution")


def _is_piped_into(command: Node) -> bool:
    before = command.prev_sibling
    return before is not None and before.type in ("|", "|&")


def _takes_data(option: str, programs: set[str]) -> bool:
    flags = (flags for program, flags in _DATA_FLAGS.items() if program in programs)
    return _DATA_OPTION.fullmatch(option) is not None or any(option in each for each in flags)


def _only_prints(code: str) -> bool:
    return _is_one_line(code) and set(_CALLED.findall(code)) <= _HARMLESS_CALLS and ">>" not in code


def _is_one_line(word: str) -> bool:
    return len(word) <= _MAX_WORD and "\n" not in word


def _is_plain(word: str) -> bool:
    if not _is_one_line(word) or "\\n" in word:
        return False
    return bool(_PLAIN.fullmatch(word) or _PATH_WITH_SPACES.fullmatch(word))


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(node: Node) -> str:
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_unquoted, node.children))
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", _text(node)[1:-1])
    return _text(node)[1:-1] if node.type == "raw_string" else _text(node)
