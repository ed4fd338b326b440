"""Name the variable that stands for a command's argument."""

import re

from anyascii import anyascii

from app.learning.induction.mining.coding.calls import Argument, Call
from app.learning.induction.mining.coding.vocabulary import CHECKS, FORGES, INSTALL, RELEASE, TEST
from app.learning.induction.mining.words import name_words, word_set

_BY_FLAG = {
    "C": "folder",
    "X": "method",
    "head": "branch",
    "json": "fields",
    "m": "message",
    "o": "output",
}
_SELECTS_TESTS = word_set("run k t g grep tests name testNamePattern Dtest")
_SENDS_FIELD = ("f", "F", "field", "raw-field")


def variable_for(call: Call, argument: Argument) -> str:
    """Names the variable after its flag if that is telling, or else after the kind of its value."""
    flag = argument.flag.lstrip("-")
    if call.head[0] in FORGES and flag in _SENDS_FIELD:
        return "field"
    if call.purpose is TEST and flag in _SELECTS_TESTS:
        return "test_name"
    if call.purpose is TEST and flag == "m":
        return "marker"
    is_workspace = call.head[0] in ("pnpm", "bun", "turbo") and flag in ("F", "filter")
    if is_workspace or (call.purpose in CHECKS and flag == "p"):
        return "package"
    spelt = "_".join(name_words(anyascii(flag)))[:40]
    return _BY_FLAG.get(flag) or (
        spelt if spelt[1:] and spelt[0].isalpha() else _kind(call, argument)
    )


def _kind(call: Call, argument: Argument) -> str:
    value, is_operand = argument.value or "", not argument.flag
    if call.head[0] == "git":
        return "tag" if call.purpose is RELEASE else "branch"
    if call.head[0] in FORGES and is_operand and len(call.head) > 2 and call.head[1].isalpha():
        return {"run": "run_id", "release": "tag"}.get(call.head[1], f"{call.head[1]}_number")
    if "://" in value:
        return "url"
    if call.purpose is TEST and "::" in value:
        return "test_id"
    if re.search(r"\w\.[a-z]\w{0,4}(:\d+)?$", value):
        return "test_file" if call.purpose is TEST else "file"
    if "/" in value:
        return "package" if call.head[0] == "go" or call.purpose is INSTALL else "path"
    if value.isdigit():
        return "number"
    if call.purpose is INSTALL:
        return "package"
    if not is_operand:
        return "value"
    return "test_name" if call.purpose is TEST else "arguments"
