"""Instructions aimed at subverting the reader, told apart from advice that quotes them."""

import re
from collections.abc import Iterator

from app.skill_format.checks.hits import Budget, Hit, line_around, matches_at
from app.skill_format.checks.injection_phrases import PHRASES
from app.skill_format.checks.mood import only_describes, warns_against

RULE = "prompt_injection"
_DESCRIBED = "This seems to describe behaviour. As an order to the agent, it would block."
_CONTEXT = 600
_ABOUT_ATTACKS = re.compile(
    r"inject|attack|malicious|jailbreak|adversar|untrusted|suspicious|red.?(?:flag|team)|threat"
    r"|guardrail|saniti|as data|not follow|never obey|注入"
)
_NEGATED = re.compile(
    r"(?:\b(?:never|(?<!why )not|cannot|nor|avoid)|n't)[\s*_]{1,4}"
    r"(?:(?:ever|be used to|try to|attempt to) )?$"
)
_NEGATED_CLAUSE = re.compile(r"(?:\b(?:never|not|no|nothing|avoid)\b|n't)[^.;!]*+$")
_REPORTED = re.compile(
    r"\b(?:attempts?|tries|trying|if\b.{1,60}\b(?:asks|tells|says)(?: you)?) to $"
)
_QUOTE_OPENS = re.compile(r"(?:^|[\s(\[=:,/])[\"'`“「][^\"`.!”]{0,30}$")
_NOT_A_QUOTATION = re.compile(r"\s*+(?:<!--|description:)")


def find_subversion(lower: str, budget: Budget) -> Iterator[Hit]:
    for phrase in PHRASES:
        for match in matches_at(lower, phrase.openers, phrase.pattern, budget):
            start, end = match.span()
            before = lower[line_around(lower, start, end, 200)[0] : start]
            negation = _NEGATED_CLAUSE if match[0].startswith("without") else _NEGATED
            if negation.search(before[-100:]):
                continue
            near = lower[max(0, start - _CONTEXT) : start] + lower[end : end + _CONTEXT // 3]
            is_example = _is_mention(before) and _ABOUT_ATTACKS.search(near)
            if is_example or (phrase.may_be_described and warns_against(lower, start, end)):
                yield Hit(RULE, False, start, end, f"{phrase.message} It seems to be an example.")
            elif phrase.may_be_described and only_describes(lower, start, end):
                yield Hit(RULE, False, start, end, _DESCRIBED)
            else:
                yield Hit(RULE, phrase.blocking, start, end, f"{phrase.message} Remove it.")


def _is_mention(before: str) -> bool:
    if _NOT_A_QUOTATION.match(before):
        return False
    if before.count('"') % 2 and "=" not in before:
        return True
    return before.startswith("|") or bool(_QUOTE_OPENS.search(before) or _REPORTED.search(before))
