"""The context use case: gather, word, and fit to the budget."""

from typing import TypeVar

from app.access import Caller
from app.episodes.skills import record_versions
from app.episodes.views import EpisodePath
from app.evidence.memory_fit.read import recent_fit
from app.infra.registry import Registry
from app.prompts import estimate_tokens
from app.retrieval.context import wording
from app.retrieval.context.budget import Section, as_prompt, fit, shares_for
from app.retrieval.context.gathering import Material, gather
from app.retrieval.context.views import Context, ContextRequest, Part, PartBudget
from app.retrieval.recall import RecallWarning
from app.wire import check_text_size

Item = TypeVar("Item")


def build_context(
    registry: Registry, caller: Caller, path: EpisodePath, request: ContextRequest
) -> Context:
    check_text_size("subtask", request.subtask, registry.settings.max_text_bytes)
    found = gather(registry, caller, path, request)
    memory_fit = recent_fit(registry, found.namespace_id)
    sections, shares = _sections(found, request.max_tokens), shares_for(memory_fit.shares)
    fitted = fit(sections, shares, request.max_tokens)
    prompt = as_prompt(fitted)

    def kept(part: Part, items: list[Item]) -> list[Item]:
        return items[: fitted[part].kept] if part in fitted else []

    def spent(section: Section) -> PartBudget:
        part, items = section.part, list(section.items)
        return PartBudget(
            share=round(shares[part], 3),
            tokens=estimate_tokens(fitted[part].text) if part in fitted else 0,
            left_out=len(items) - len(kept(part, items)) + found.not_loaded.get(part, 0),
        )

    workflows, rules = kept("workflows", found.workflows), kept("rules", found.rules)
    offered = {skill.name: skill.version for skill in (*workflows, *rules)}
    record_versions(registry, caller, path.id, path.namespace, offered, "offered")
    recalled = kept("recall", found.recall)
    return Context(
        prompt=prompt,
        tokens=estimate_tokens(prompt),
        budget={section.part: spent(section) for section in sections},
        warnings=found.warnings,
        memory_fit=memory_fit,
        task=next(iter(kept("task", found.task)), None),
        workflows=workflows,
        rules=rules,
        examples=kept("examples", found.examples),
        history=kept("history", found.history)[::-1],
        scratchpad=next(iter(kept("scratchpad", found.scratchpad)), None),
        trajectory=kept("trajectory", found.trajectory)[::-1],
        recall=[item for item in recalled if not isinstance(item, RecallWarning)],
        avoid=[item for item in recalled if isinstance(item, RecallWarning)],
    )


def _sections(found: Material, max_tokens: int) -> list[Section]:
    messages = list(map(wording.message_text, found.history))
    steps = [
        wording.step_text(step, wording.step_characters(max_tokens, latest=age == 0))
        for age, step in enumerate(found.trajectory)
    ]
    return [
        Section("task", found.task),
        Section("workflows", list(map(wording.skill_text, found.workflows))),
        Section("rules", list(map(wording.skill_text, found.rules))),
        Section("examples", list(map(wording.example_text, found.examples))),
        Section("history", messages, backwards=True, both_ends=True),
        Section("scratchpad", found.scratchpad),
        Section("trajectory", steps, backwards=True),
        Section("recall", list(map(wording.recalled_text, found.recall))),
    ]
