"""python -m benchmarks.retrieval.search.count_words --data FOLDER

Writes the table of how common words are in skills at large. It reads none of the repositories that
confidence is fitted or measured on, so those stand for any user's library.
"""

import argparse
import math
import random
import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

from app.retrieval.search.common_words import WORDS_FILE
from app.skills.search_index.words import spell, tokenize
from benchmarks.retrieval.search.examples import is_measured_on
from benchmarks.support import data

# Some repositories hold thousands of skills from one template.
_MOST_FROM_A_REPOSITORY = 400
_LEAST_REPOSITORIES = 4
_LEAST_ENGLISH_SHARE = 0.02
_RAREST_BAND = 8
# Letters alone, and no capital inside: not a number, a key or an identifier from someone's code.
_WORD = re.compile(r"\b(?:[A-Z]?[a-z]+|[A-Z]+)\b")
_HEADER = """\
# How common words are in public skills. `benchmarks.retrieval.search.count_words` writes this.
# A line that starts with N has words that about one skill in 2^N holds, in any inflection.
# The counts are from the public, permissively licensed skills of these GitHub repositories:
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    sources = _sample(parser.parse_args().data)
    repositories = list(sources.values())
    counts = [
        Counter(term for text in texts for term in set(tokenize(text).terms.tolist()))
        for texts in repositories
    ]
    holders, spread = sum(counts, Counter()), Counter(term for each in counts for term in each)
    skills, bands = sum(map(len, repositories)), defaultdict(list)
    for term, word in _spellings(repositories).items():
        band = round(math.log2(skills / holders[term]))
        if band <= _RAREST_BAND and spread[term] >= _LEAST_REPOSITORIES:
            bands[band].append(word)
    lines = [
        f"{band} {line}\n"
        for band, words in sorted(bands.items())
        for line in textwrap.wrap(" ".join(sorted(words)), 98)
    ]
    credits = [f"# {repository}\n" for repository in sorted(sources, key=str.lower)]
    WORDS_FILE.write_text(_HEADER + "".join(credits + lines))
    print(f"{sum(map(len, bands.values())):,} words from {skills:,} skills")


def _sample(folder: Path) -> dict[str, list[str]]:
    draw, texts = random.Random(0), defaultdict(list)
    for row in data.library(folder):
        if not is_measured_on(row["repo"]) and _is_english(row["text"]):
            texts[row["repo"]].append(row["text"])
    return {
        repository: draw.sample(own, min(len(own), _MOST_FROM_A_REPOSITORY))
        for repository, own in texts.items()
    }


def _is_english(text: str) -> bool:
    words = text.split()
    return sum(map(words.count, ("the", "and", "to", "for"))) >= _LEAST_ENGLISH_SHARE * len(words)


def _spellings(repositories: list[list[str]]) -> dict[int, str]:
    """Each term's most common form as an ordinary word, if it has one."""
    words = Counter(
        word.lower() for texts in repositories for text in texts for word in _WORD.findall(text)
    )
    return spell(" ".join(word for word, count in words.most_common() if count > 1))[0]


if __name__ == "__main__":
    main()
