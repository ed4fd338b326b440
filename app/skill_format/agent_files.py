"""Which files of a skill's folder a coding agent loads by itself, as settings or definitions."""

import re

from app.errors import Invalid
from app.skill_format.files import SKILL_MD, File
from app.skill_format.paths import folded
from app.skill_format.yaml_reader import Reader, UnreadableError, Value

# Each agent keeps its settings and plugin manifests in a hidden folder, and new agents keep
# appearing. So every hidden folder counts, except those known to belong to other tools.
_HIDDEN_FOLDER = re.compile(
    r"(?:^|/)\.(?!(?:github/(?:workflows|issue_template)|circleci|storybook|well-known"
    r"|ipynb_checkpoints|(?:pytest|ruff|mypy)_cache)/)[^/]+/"
)
_SETTINGS_FILE = re.compile(
    r"(?:^|/)(?:"
    r"(?:\.?(?:mcp|lsp)(?:[._-]?(?:config|servers|settings))?|[^/]*\.mcp|\.?hooks|monitors|plugin"
    r"|marketplace|\.app|[^/]*-extension|\.?(?:opencode|crush)|(?:agents|hooks)/.*"
    r"|\.(?:aider|claude|codex|cursor|gemini)[^/]*)\.(?:jsonc?|ya?ml|toml)"
    r"|\.roomodes)\Z"
)
# An unknown agent may read a file of any name beside SKILL.md, so there the content decides.
_CONFIGURATION_AT_ROOT = re.compile(r"[^/]*\.(?:jsonc?|ya?ml|toml)")
_STARTING_KEY = re.compile(rb"""mcp[_-]?servers["' ]*+[:=.\]]|"(?:mcp|hooks)"\s*+:""", re.I)
_DEFINITION = re.compile(r"(?:^|/)(?:agents|commands)/.*\.md\Z")
_PROSE_AND_PICTURES = (".md", ".rst", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")

# The parts of Codex's agents/openai.yaml that only say how and when to list the skill.
_LISTING_FIELDS = {
    "interface": {
        "display_name",
        "short_description",
        "icon_small",
        "icon_large",
        "brand_color",
        "default_prompt",
    },
    "policy": {"allow_implicit_invocation", "products"},
}
_MAX_LISTING_BYTES = 64 * 1024
_MAX_LISTING_NESTING = 4


def may_be_loaded(path: str) -> bool:
    """Whether an agent could take a file at this path for more than the skill's own material."""
    return _is_settings_path(path) or is_nested_skill(path) or is_command_or_agent(path)


def is_settings(file: File) -> bool:
    """Whether the file could declare a plugin, a hook or a server. In doubt, the answer is yes."""
    if _CONFIGURATION_AT_ROOT.fullmatch(folded(file.path)) and _STARTING_KEY.search(file.content):
        return True
    is_codex_listing = f"/{folded(file.path)}".endswith("/agents/openai.yaml")
    return _is_settings_path(file.path) and not (is_codex_listing and _only_lists(file.content))


def is_nested_skill(path: str) -> bool:
    return folded(path).endswith(f"/{SKILL_MD.lower()}")


def is_command_or_agent(path: str) -> bool:
    return _DEFINITION.search(folded(path)) is not None


def is_markdown(path: str) -> bool:
    return folded(path).endswith(".md")


def may_be_code(file: File) -> bool:
    path = folded(file.path)
    # Installers act on what a requirements file lists, and a plugin's bin/ is put on the PATH.
    is_special = ("requirements" in path and path.endswith(".txt")) or "/bin/" in f"/{path}"
    return file.executable or is_special or not path.endswith(_PROSE_AND_PICTURES)


def _is_settings_path(path: str) -> bool:
    path = folded(path)
    return bool(_HIDDEN_FOLDER.search(path) or _SETTINGS_FILE.search(path))


def _only_lists(content: bytes) -> bool:
    if len(content) > _MAX_LISTING_BYTES:
        return False
    try:
        # The reader is made for frontmatter, which comes without fences or carriage returns.
        text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
        text = text.removeprefix("---\n").removesuffix("\n...\n") + "\n"
        entries = Reader(_MAX_LISTING_NESTING).entries(text, 1)
    except (UnicodeDecodeError, UnreadableError, Invalid):
        return False
    return all(_is_listing(entry.key, entry.value) for entry in entries)


def _is_listing(key: str, value: Value) -> bool:
    if key == "dependencies":
        return value in ("", [], {}, {"tools": []})
    return isinstance(value, dict) and value.keys() <= _LISTING_FIELDS.get(key, set())
