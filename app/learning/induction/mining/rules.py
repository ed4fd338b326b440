"""Causal rules: actions that separate the successes of a kind of task from its failures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.learning.induction.drafts import Pin, SkillDraft, Source, fingerprint
from app.learning.induction.mining.contrast import Counts
from app.learning.induction.mining.occurrences import Occurrence, Routine
from app.learning.induction.mining.plans import SAMPLE, plan_routine
from app.learning.induction.mining.shapes import Shape, Trace
from app.learning.induction.mining.topics import Topics, Wording
from app.learning.induction.mining.variable_names import name_variables
from app.learning.induction.mining.wording import Phrase, phrase_of, spoken
from app.learning.induction.mining.words import content_words, listing, slug

# A rule needs a p-value of at most `MAX_CHANCE`. Multiplied by the number of actions tested, the
# p-value must also be at most `MAX_CHANCE_OF_ANY`, or at most `FIRM_CHANCE_OF_ANY` for the rule to
# be worded as firm.
MAX_CHANCE = 0.05
MAX_CHANCE_OF_ANY = 0.5
FIRM_CHANCE_OF_ANY = 0.01
# The share of successes that may go against a rule.
MAX_EXCEPTIONS = 0.2
MAX_PER_FAMILY = 3
_MAX_ACTIONS_NAMED = 3

# By whether the action helps, and whether the evidence is firm.
_VERDICTS = {
    (True, True): "should be necessary for",
    (True, False): "may be necessary for",
    (False, True): "does not contribute to",
    (False, False): "may not contribute to",
}
_LAPSED = "is no longer shown to matter for"


class _Contrast(NamedTuple):
    counts: Counts
    # Actions that always come together cannot be told apart, and make one rule.
    actions: dict[Shape, list[Occurrence]]


@dataclass(frozen=True, kw_only=True)
class RuleDraft(SkillDraft):
    claim: str

    def substance(self, pins: Mapping[str, Pin]) -> str:
        return fingerprint(self.claim)


def find_rules(
    traces: Sequence[Trace], topics: Topics, kept: frozenset[str]
) -> Iterator[SkillDraft]:
    """A rule `kept` from before is revised to say so if the counts no longer support it."""
    families = defaultdict(list)
    for trace in traces:
        if trace.episode.success is not None:
            families[trace.task.family].append(trace)
    for family in families.values():
        if len({trace.episode.success for trace in family}) == 2:
            yield from _rules_of(family, topics, kept)


def _rules_of(family: list[Trace], topics: Topics, kept: frozenset[str]) -> Iterator[RuleDraft]:
    contrasts = sorted(
        _contrasts(family), key=lambda c: (round(c.counts.chance, 12), not c.counts.helps)
    )
    room, written = MAX_PER_FAMILY, set[str]()
    for contrast in contrasts:
        counts = contrast.counts
        chance = round(counts.chance, 12)
        holds = counts.exceptions <= MAX_EXCEPTIONS and chance <= min(
            MAX_CHANCE, MAX_CHANCE_OF_ANY / len(contrasts)
        )
        # A family's first task does not change as episodes arrive, so it makes a stable key.
        keys = [fingerprint([family[0].task.text, shape]) for shape in contrast.actions]
        key = next((key for key in keys if key in kept), keys[0])
        if key not in written and (key in kept or (holds and room > 0)):
            written.add(key)
            room -= holds
            is_firm = counts.exceptions == 0 and chance * len(contrasts) <= FIRM_CHANCE_OF_ANY
            verdict = _VERDICTS[counts.helps, is_firm] if holds else _LAPSED
            if scope := _scope(family, topics):
                yield _write(key, family, contrast, verdict, scope)


def _contrasts(family: list[Trace]) -> Iterator[_Contrast]:
    """A command is tested by its template, and also in full if it holds no value of its task."""
    uses: defaultdict[tuple[Shape, str], dict[int, Occurrence]] = defaultdict(dict)
    for index, trace in enumerate(family):
        for act in trace.acts:
            things = " ".join(map(str, act.values.values())) if act.shape.command else ""
            if things and trace.task.values.isdisjoint(content_words(things)):
                uses[act.shape, things].setdefault(index, Occurrence(trace, [act]))
            if not act.shape.is_open and act.shape.label != "":
                uses[act.shape, ""].setdefault(index, Occurrence(trace, [act]))
    groups: defaultdict[frozenset[int], dict[Shape, list[Occurrence]]] = defaultdict(dict)
    for (shape, _), found in uses.items():
        if 1 < len(found) < len(family) - 1:
            groups[frozenset(found)].setdefault(shape, list(found.values()))
    won = sum(bool(trace.episode.success) for trace in family)
    for doers, actions in groups.items():
        won_with = sum(bool(family[index].episode.success) for index in doers)
        counts = Counts(won_with, len(doers), won - won_with, len(family) - len(doers))
        yield _Contrast(counts, actions)


def _scope(family: list[Trace], topics: Topics) -> str | None:
    """A rule that cannot say which tasks it is for would be taken to hold for all."""
    wordings = {trace.task: Wording(trace.task.text) for trace in family[:SAMPLE]}
    return next(
        (each.text for each in topics.examples(wordings, set(), 1) if each.is_typical), None
    )


def _write(
    key: str, family: list[Trace], contrast: _Contrast, verdict: str, example: str
) -> RuleDraft:
    counts, actions = contrast
    phrases = [_phrase(*action) for action in list(actions.items())[:_MAX_ACTIONS_NAMED]]
    steps = listing([f"`{phrase.text}`" for phrase in phrases])
    claim = f"The {'step' if len(phrases) == 1 else 'combination of'} {steps} {verdict} success"
    scope = f'tasks such as "{example}"'
    title = f"{'remember to' if counts.helps else 'do not'} {spoken(phrases[0].text)}"
    return RuleDraft(
        key=key,
        names=[slug(title), slug(f"{title} to {' '.join(content_words(example)[:3])}")],
        description=f"{claim} in {scope}.",
        body=(
            f"Rule: {claim} in {scope}.\n\n"
            f"- With it, {counts.won_with} of {counts.episodes_with} runs succeeded.\n"
            f"- Without it, {counts.won_without} of {counts.episodes_without} did.\n"
            "- This was observed, not tried: something else may explain both step and outcome.\n"
        ),
        kind="rule",
        granularity=None,
        claim=claim,
        sources=[Source(trace.episode.id) for trace in reversed(family)],
        support=len(family),
        traits=frozenset(fingerprint([shape, counts.helps]) for shape in actions),
    )


def _phrase(shape: Shape, occurrences: list[Occurrence]) -> Phrase:
    plan = plan_routine(Routine((shape,), occurrences))
    name_variables(plan, {})
    return phrase_of(plan.steps[0])
