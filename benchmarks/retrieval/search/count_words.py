"""python -m benchmarks.retrieval.search.count_words --data FOLDER

Writes the table of how common words are in skills at large. It reads none of the repositories that
confidence is fitted or measured on, so those stand for any user's library.
"""

import argparse
import math
import random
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
_HEADER = """\
# How common words are in public skills. `benchmarks.retrieval.search.count_words` writes this.
# A line that starts with N has words that about one skill in 2^N holds, in any inflection.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    repositories = _sample(parser.parse_args().data)
    counts = [
        Counter(term for text in texts for term in set(tokenize(text).terms.tolist()))
        for texts in repositories
    ]
    holders, spread = sum(counts, Counter()), Counter(term for each in counts for term in each)
    skills, bands = sum(map(len, repositories)), defaultdict(list)
    for term, word in _spellings(repositories).items():
        band = round(math.log2(skills / holders[term]))
        if band <= _RAREST_BAND and spread[term] >= _LEAST_REPOSITORIES and word.isascii():
            bands[band].append(word)
    lines = [
        f"{band} {line}\n"
        for band, words in sorted(bands.items())
        for line in textwrap.wrap(" ".join(sorted(words)), 98)
    ]
    WORDS_FILE.write_text(_HEADER + "".join(lines))
    print(f"{sum(map(len, bands.values())):,} words from {skills:,} skills")


def _sample(folder: Path) -> list[list[str]]:
    draw, texts = random.Random(0), defaultdict(list)
    for row in data.library(folder):
        if not is_measured_on(row["repo"]) and _is_english(row["text"]):
            texts[row["repo"]].append(row["text"])
    return [draw.sample(own, min(len(own), _MOST_FROM_A_REPOSITORY)) for own in texts.values()]


def _is_english(text: str) -> bool:
    words = text.split()
    return sum(map(words.count, ("the", "and", "to", "for"))) >= _LEAST_ENGLISH_SHARE * len(words)


def _spellings(repositories: list[list[str]]) -> dict[int, str]:
    """A word for each term, such that reading the word gives that term alone."""
    chunks = Counter(chunk for texts in repositories for text in texts for chunk in text.split())
    words = spell(" ".join(chunk for chunk, count in chunks.most_common() if count > 1))[0]
    plain = {term: word.replace("_", "").lower() for term, word in words.items()}
    return {term: word for term, word in plain.items() if tokenize(word).terms.tolist() == [term]}


if __name__ == "__main__":
    main()
