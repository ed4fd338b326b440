import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.skills.search_index.words import spell, term_id, tokenize
from tests.support.strategies import seeded


def terms(text):
    return tokenize(text).terms.tolist()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Merging the files", "merge file"),
        ("read_csv", "readCsv"),
        ("GPUs", "gpu"),
        ("Café naïve", "cafe\u0301 naive"),
        ("ＰＤＦ ﬁle", "pdf file"),
        ("soft\u00adware", "software"),
        ("“quoted”—dash", "quoted dash"),
        ("новая версия", "новой версии"),
        ("PDFを結合", "pdf 結合"),
    ],
)
def test_forms_of_one_text_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_languages_named_by_a_symbol_differ():
    assert len(set(terms("C, C++ and C#"))) == 3


def test_ids_never_change():
    """They are stored: a change here makes every registry need `reindex --rebuild`."""
    assert term_id("pdf") == 250665869
    assert tokenize("merge pdf").phrases.tolist() == [1380800050]


@seeded
@given(st.text())
def test_every_id_can_be_spelt(text):
    tokens, (words, phrases) = tokenize(text), spell(text)
    assert set(tokens.terms.tolist()) == words.keys()
    assert set(tokens.phrases.tolist()) == phrases.keys()
