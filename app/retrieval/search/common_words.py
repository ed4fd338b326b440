"""How rare a word is in skills at large.

A small library's own counts cannot show that. Among fifty skills on marketing, "template" may be as
rare as "churn", yet sharing "template" with a task is far weaker evidence that a skill fits.
"""

from pathlib import Path

import numpy as np

from app.retrieval.search.everyday import EVERYDAY_TERMS
from app.skills.search_index.words import Ids, Weights, term_id, tokenize

WORDS_FILE = Path(__file__).with_name("common_words.txt")
# A word in band N occurs in about one of every 2^N skills. The file does not list the rarest band.
_COMMON_BAND, _SUBJECT_BAND, _RAREST_BAND = 2, 6, 10
# A text counts as wholly foreign if the file lacks this share of its words.
_FOREIGN_SHARE = 2 / 3
# The file has only words. A count or a year says as little about a subject as a common word does.
_NUMBERS = [term_id(str(number)) for number in range(2100)]


def _read_bands() -> dict[int, int]:
    lines = (line.split(" ", 1) for line in WORDS_FILE.read_text().splitlines())
    return dict.fromkeys([*EVERYDAY_TERMS.tolist(), *_NUMBERS], _COMMON_BAND) | {
        term: int(band)
        for band, words in lines
        if band != "#"
        for term in tokenize(words).terms.tolist()
    }


_BANDS = _read_bands()


def general_rarity(terms: Ids, in_summary: Weights) -> Weights:
    """For each candidate and term: from 0 if most skills have the term, to 1 if hardly any has.

    The file is English, so if it lacks most of a text's words, they are foreign rather than rare.
    A foreign word is taken for a common one, unless the candidate's name or description has it.
    """
    bands = np.array([_BANDS.get(term, -1) for term in terms.tolist()], np.float32)
    foreign = min(int(np.count_nonzero(bands < 0)) / (len(terms) + 1) / _FOREIGN_SHARE, 1)
    if_foreign = _COMMON_BAND + in_summary * (_SUBJECT_BAND - _COMMON_BAND)
    unlisted = foreign * if_foreign + (1 - foreign) * _RAREST_BAND
    return np.asarray(np.where(bands < 0, unlisted, bands) / _RAREST_BAND, np.float32)
