"""Tracing by name which of a skill's files a command may run, erring towards too many."""

import re
from collections import defaultdict
from collections.abc import Sequence

from app.skill_format.agent_files import may_be_code
from app.skill_format.decoding import text_for_review
from app.skill_format.files import SKILL_MD, File

_WORD = re.compile(r"[\w-]++")
_OWN_FOLDER = re.compile(r"SKILL_DIR|SKILL_ROOT|PLUGIN_ROOT|baseDir|skills/")
# The folder with no file after it, as in `cd $SKILL_DIR && make`.
_WHOLE_FOLDER = re.compile(r"(?:SKILL_DIR|SKILL_ROOT|PLUGIN_ROOT|baseDir)[}\"']*+(?!/[\w.])")
# Code that lists a folder, or builds a file's name, can run files that it never names.
_FINDS_FILES = re.compile(
    r"[\w}\"')]/\*|\*\.\w|\bin \*|/\$|\b(?:r?glob|listdir|scandir|iterdir|readdir|readdirsync|walk"
    r"|iter_modules|import_module|__import__|run-parts|get-childitem)\b|\bfind [\"$.]"
)
# Interpreters and build tools read these without being told to.
_IMPLIED = re.compile(
    r"(?:^|/)(?:(?:gnu)?makefile|justfile|gemfile|(?:package|deno|tsconfig)\.json|go\.mod"
    r"|(?:pyproject|cargo|uv|bunfig)\.toml|package-lock\.json|[^/]*\.(?:lock|pth)|\.env|\.npmrc"
    r"|requirements[^/]*\.txt|(?:conftest|setup|sitecustomize|usercustomize)\.py)\Z",
    re.IGNORECASE,
)


class Bundle:
    def __init__(self, files: Sequence[File]) -> None:
        self.files = [file for file in files if file.path != SKILL_MD]
        self.code = [file for file in self.files if may_be_code(file)]
        self._implied = [file for file in self.files if _IMPLIED.search(file.path)]
        self._by_stem: defaultdict[str, list[File]] = defaultdict(list)
        self._by_folder: defaultdict[str, list[File]] = defaultdict(list)
        self._read: dict[str, tuple[set[str], bool]] = {}
        for file in self.files:
            *folders, name = file.path.split("/")
            self._by_stem[next(iter(_WORD.findall(name.lower())), "")].append(file)
            for word in _words(" ".join(folders)):
                self._by_folder[word].append(file)

    def run_by(self, command: str) -> list[File]:
        words = _words(command)
        named = [file for word in words | {""} for file in self._by_stem.get(word, ())]
        if not named or any(wildcard in command for wildcard in "*?"):
            in_folders = [file for word in words for file in self._by_folder.get(word, ())]
            if not in_folders and _OWN_FOLDER.search(command):
                return self.files
            named += in_folders
        if _WHOLE_FOLDER.search(command):
            named += self.code
        return self._reached_from(named + self._implied, words) if named else []

    def _reached_from(self, queue: list[File], words: set[str]) -> list[File]:
        reached: dict[str, File] = {}
        followed: set[str] = set()
        has_all_code = False
        while True:
            for word in words - followed:
                followed.add(word)
                queue += self._by_stem.get(word, ())
                # Importing a package runs files that the importer never names.
                queue += filter(_is_package_entry, self._by_folder.get(word, ()))
            if not queue:
                return list(reached.values())
            file = queue.pop()
            reached[file.path] = file
            words, finds_files = self._references(file)
            if finds_files and not has_all_code:
                has_all_code = True
                queue += self.code

    def _references(self, file: File) -> tuple[set[str], bool]:
        """The bundle's names that the file holds, and whether it may find others by itself."""
        if file.path not in self._read:
            text = text_for_review(file.content).lower()
            words = (match[0] for match in _WORD.finditer(text))
            known = {word for word in words if word in self._by_stem or word in self._by_folder}
            self._read[file.path] = known, may_be_code(file) and bool(_FINDS_FILES.search(text))
        return self._read[file.path]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _is_package_entry(file: File) -> bool:
    return file.path.rpartition("/")[2].startswith(("__init__.", "__main__.", "index.", "package."))
