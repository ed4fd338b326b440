"""A skill for a tool that often fails, when its runs show no routine worth following."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.episodes.relatedness import UNRELATED_TASKS
from app.learning.induction.drafts import Pin, SkillDraft, Source, fingerprint
from app.learning.induction.mining.surprises import Tools
from app.learning.induction.mining.words import GAP, name_words, slug
from app.learning.induction.mining.workflow_draft import section

_MIN_ERRORS = 2


@dataclass(frozen=True, kw_only=True)
class _PitfallsDraft(SkillDraft):
    # Without the counts, so that one more run with a known error makes no new version.
    claims: Sequence[str]

    def substance(self, pins: Mapping[str, Pin]) -> str:
        return fingerprint(self.claims)


def find_pitfalls(tools: Tools, told: Container[str]) -> Iterator[SkillDraft]:
    """`told` has the tools whose errors a workflow already gives."""
    for tool in sorted(name for name in tools.users if name and name not in told):
        errors = list(tools.errors(tool))
        episodes = {id for fact in errors for id in fact.episodes}
        traces = [trace for trace in tools.users[tool] if trace.episode.id in episodes]
        support = len({trace.task for trace in traces})
        is_on_screen = any(move.page for trace in traces for move in trace.episode.moves)
        if len(errors) < _MIN_ERRORS or support < UNRELATED_TASKS or is_on_screen:
            continue
        # An error about one call's amounts or ids explains itself, and cannot be foreseen.
        if all(GAP in fact.claim for fact in errors):
            continue
        name = " ".join(name_words(tool))
        yield _PitfallsDraft(
            key=fingerprint(["pitfalls", tool]),
            names=[slug(f"avoid errors in {name}"), slug(f"how to avoid errors in {name}")],
            description=(
                f"Errors that `{tool}` gave in earlier runs. "
                "Use it before you call that tool, or when the call fails."
            ),
            body=section("Rule these out before the call", [fact.text for fact in errors])
            + f"\n\nInduced from {len(traces)} runs of {support} tasks.\n",
            sources=[Source(trace.episode.id) for trace in traces],
            support=support,
            claims=sorted(fact.claim for fact in errors),
        )
