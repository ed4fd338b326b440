"""From ranked skills to those that a caller gets: what is left out, and what fits the prompt."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from app.episodes.skill_names import NamedSkills
from app.retrieval.search.prompt import Hint, fit_prompt
from app.retrieval.search.results import Found
from app.retrieval.search.views import SearchRequest


def without_excluded(lists: Sequence[list[Found]], exclude: Sequence[str]) -> list[list[Found]]:
    """Removes excluded skills after the page is chosen, so no weaker skill takes their place."""
    names = NamedSkills(exclude)

    def is_excluded(item: Found) -> bool:
        paths = [f"{item.result.namespace}/{item.result.name}", *item.result.copies]
        return any(names.has(*path.split("/")) for path in paths)

    return [[item for item in found if not is_excluded(item)] for found in lists]


def write_prompt(
    request: SearchRequest, hints: Sequence[Hint], lists: Sequence[list[Found]]
) -> tuple[str, list[list[Found]]]:
    """The prompt, and the result lists.

    A result gets a `package` if the prompt lacks some of its text or files. With `max_chars`,
    results that did not fit into the prompt are dropped.
    """
    prompt = fit_prompt(hints, request.max_tokens, request.max_chars)
    packages = {
        (hint.namespace, hint.name): hint.package
        for hint, is_whole in zip_longest(hints, prompt.whole)
        if hint.package and (hint.package.files > 1 or not is_whole)
    }
    for item in chain(*lists):
        item.result.package = packages.get((item.result.namespace, item.result.name))
    if request.max_chars is None:
        return prompt.text, list(lists)
    held = {(hint.namespace, hint.name) for hint in hints[: len(prompt.whole)]}
    return prompt.text, [
        [item for item in found if (item.result.namespace, item.result.name) in held]
        for found in lists
    ]
