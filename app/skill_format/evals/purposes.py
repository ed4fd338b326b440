"""Telling from its wording what a check is about. These are rules of thumb, for English."""

import re
from collections.abc import Sequence

from app.skill_format.evals.model import Check

_USE = (
    r"(?:read|load|us(?=e|ing)|invok|trigger|activat|consult|select|rout|identif|follow|open|call"
    r"|appl[iy]|pick|cho[os]|defer|delegat|referenc|recogni[sz]|fire|match)\w*"
)
_NEAR = r"(?:\s+\S+){0,4}?\s+\W?"
_SUBJECT = r"\W*(?:(?:the\s+)?(?:agent|model|assistant|it)\s+)?(?:\w+ly\s+|first\s+|then\s+)?"
_NOT = r"(?:(?:does|did|do|must|should)\s*(?:not|n't)\s+|never\s+|must\s+|should\s+)?"
_ACTION = re.compile(
    rf"{_SUBJECT}{_NOT}(?:"
    r"(?:ran|runs?|re-?runs?|execut|invok|call|fetch|poll|launch|install|download|upload|clon"
    r"|commit|push|deploy|inspect|edit|modif|delet|sav|quer|prob|submit|open|read|load|grep)"
    r"(?:s|e|es|ed|ted|y|ies|ied)?\b(?!\s+out\b)"
    r"|(?:wr[io]tes?|creat\w+|generat\w+|produc\w+|updat\w+)\b.{0,60}?"
    r"(?:\b(?:files?|director(?:y|ies)|folders?)\b|[\w/]\.[a-z]{2,4}\b))"
    r"(?!\s+or\s+(?:recommend|suggest|describ|propos))"
    r"|.*\b(?:tool calls?|(?:file|directory|folder)\b.{0,40}"
    r"\b(?:exists|(?:is|was) (?:created|written|saved)))\b",
    re.IGNORECASE | re.DOTALL,
)
_READ_CHARACTERS = 500


class UseOfSkill:
    """Recognises checks that only test whether the skill was used, and so must fail without it."""

    def __init__(self, name: str, paths: Sequence[str]) -> None:
        # A one-word name, such as "pdf", is also an ordinary word, so only a hyphenated name counts
        # as a mention of the skill.
        named = rf"|\b{_USE}(?:\s+\S+){{0,9}}?\s+\W?{re.escape(name)}(?![\w-])" * ("-" in name)
        self._name = name
        self._own_files = [path for path in paths if "/" in path]
        self._wording = re.compile(
            rf"\bSKILL\.md\b|\b{_USE}{_NEAR}skills?\b(?!'s){named}"
            rf"|\bskill\s+(?:is|was|gets|should be|must be)\s+(?:not\s+)?(?:\w+ly\s+)?{_USE}"
            r"|\bskill\s+(?:triggers|triggered|activates|activated|fires|loads)\b",
            re.IGNORECASE,
        )

    def is_all_of(self, check: Check) -> bool:
        if check.with_only or "Skill" in check.tools:
            return True
        if check.kind == "prose":
            text = check.text[:_READ_CHARACTERS]
            return bool(self._wording.search(text)) or any(path in text for path in self._own_files)
        literal = re.sub(r"\(\?\w+\)|\\b|\\", "", check.pattern)
        return "SKILL.md" in literal or ("-" in self._name and literal == self._name)


def needs_tools(check: Check) -> bool:
    if check.kind not in ("prose", "pattern") or check.target != "answer":
        return True
    return check.kind == "prose" and bool(_ACTION.match(check.text[:_READ_CHARACTERS]))
