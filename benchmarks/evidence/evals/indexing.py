"""Does search gain from indexing authors' prompts?

Half of a skill's prompts are indexed and the other half asked, and then the reverse. Most skills
have no evals, so only every second skill gets its prompts, and the others show what that costs.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from app.infra.providers.embedders import Embedders, Vectors
from app.retrieval.search.analysis import read_query
from app.retrieval.search.confidence import judge
from app.retrieval.search.in_memory import MemoryIndex, as_candidate
from app.retrieval.search.matching import match
from app.retrieval.search.scoring import score
from app.retrieval.search.selection import select
from app.retrieval.search.side_by_side import QUERY_TOKENS
from app.retrieval.search.views import SearchRequest
from app.settings import Settings
from app.skill_format import Package
from app.skill_format.evals import read_suite
from app.skills.draft import searchable_text
from app.skills.search_index.calibration import calibrate
from app.skills.search_index.features import analyse_words
from app.skills.search_index.models import PASSAGE_TOKENS, Model
from benchmarks.support.harness import print_table


def measure_indexing(packages: Sequence[Package]) -> None:
    embedders = Embedders(Settings())
    embedder = embedders.get(embedders.configured)
    model = Model(0, embedders.configured, calibrate(embedder, embedders.configured, patient=True))
    texts = [searchable_text(package) for package in packages]
    prompts = [_prompts(package) for package in packages]
    passages = [analyse_words(text).passage for text in texts]
    vectors = embedder.embed(passages, max_tokens=PASSAGE_TOKENS)
    asked = [embedder.embed(own or [""], max_tokens=QUERY_TOKENS) for own in prompts]

    rows, baseline = [], None
    for way, is_on in (("Not indexed", False), ("Indexed", True)):
        firsts: dict[bool, list[bool]] = {True: [], False: []}
        for favoured, fold in product((0, 1), repeat=2):
            indexed = [
                replace(text, prompts=own[fold::2] if is_on and at % 2 == favoured else ())
                for at, (text, own) in enumerate(zip(texts, prompts, strict=True))
            ]
            skills = list(map(as_candidate, indexed, map(analyse_words, indexed), vectors))
            index = MemoryIndex(model, skills)
            for at, own in enumerate(prompts):
                for place in range(1 - fold, len(own), 2):
                    first = first_result(index, own[place], asked[at][place])
                    firsts[at % 2 == favoured].append(first == texts[at].name)
        both = np.array([firsts[True], firsts[False]], float)
        baseline = both if baseline is None else baseline
        rows.append([way, *(_change(now, was) for now, was in zip(both, baseline, strict=True))])
    heading = f"First for {sum(map(len, prompts))} prompts of {len(packages)} skills"
    print_table([heading, "Skills with prompts indexed", "The other skills"], rows)


def first_result(index: MemoryIndex, prompt: str, vector: Vectors) -> str | None:
    query = read_query(prompt)
    scope, candidates = index.retrieve(query, vector)
    matches = match(scope, query, vector, candidates)
    scores = score(query, matches, candidates)
    request = SearchRequest(q=prompt, limit=1)
    picks = select(candidates, matches, scores, judge(query, matches, scores), request)
    return candidates[picks[0].row].name if picks else None


def _prompts(package: Package) -> list[str]:
    """A prompt that names its skill is found anyway."""
    cases = read_suite(package.files, package.name).cases
    wanted = (case.prompt for case in cases if not case.is_negative)
    return [prompt for prompt in dict.fromkeys(wanted) if package.name not in prompt]


def _change(now: Vectors, was: Vectors) -> str:
    return f"{now.mean():.1%} ({(now > was).sum()} won, {(now < was).sum()} lost)"
