"""Search runs on whatever a person types, so it has to know when it has nothing."""

from dataclasses import replace

import numpy as np

from app.infra import jobs
from app.infra.job_types import AnalyseOutdated
from app.retrieval.search import pipeline
from app.retrieval.search.common_words import WORDS_FILE, general_rarity
from app.skills.search_index.exclusions import Description
from app.skills.search_index.words import tokenize

CODING_TALK = [
    "git status",
    "continue",
    "commit",
    "can you create a PR",
    "yes please",
    "run the tests again",
    "looks good, push it",
]
WINE = "Suggest a wine for a dish. Do not use for beer, cocktails or coffee brewing."


def names(results):
    return [result["name"] for result in results]


def test_coding_talk_finds_nothing_in_an_unrelated_library(reviewer):
    reviewer.serve(
        "public-relations",
        "Plan PR for a launch: create a press release, pitch journalists and earn coverage.",
        "Commit to one story. Push the news early, and run tests of the headline again.",
    )
    reviewer.serve("paywall", "Design upgrade screens.", "Offer a button: Continue with Free.")
    reviewer.serve(
        "site-copy", "Write a website's pages.", "Keep it short. " * 20 + "Check git status."
    )
    assert [text for text in CODING_TALK if reviewer.search(text)] == []
    assert names(reviewer.search("press release")) == ["public-relations"]


def test_coding_talk_finds_a_skill_that_is_about_it(reviewer):
    reviewer.serve("open-pr", "Create a pull request (PR) for the current branch.", "Use gh.")
    reviewer.serve("commit-changes", "Commit staged changes with a good message.", "Use git.")
    reviewer.serve("join-documents", "Merge several PDF files into one.", "Use pypdf.")
    for query, name in {
        "can you create a PR": "open-pr",
        "commit these changes": "commit-changes",
        "merge pdfs": "join-documents",
    }.items():
        assert names(reviewer.search(query)) == [name], query


def test_an_exclusion_counts_against_its_skill(reviewer):
    reviewer.serve("pairing", WINE, "Match weight and acidity. " * 10 + "Unlike in coffee brewing.")
    for query in ("coffee brewing", "suggest a beer", "cocktails"):
        assert reviewer.search(query) == [], query
    assert names(reviewer.search("which wine goes with this dish?")) == ["pairing"]
    (result,) = reviewer.search("coffee brewing", min_confidence=0, explain=True)
    assert result["explanation"]["parts"]["excluded"] < 0
    assert result["explanation"]["cosine"] < 0.25


def test_sentences_and_inflected_words_in_other_languages(reviewer):
    for name, description in {
        "otchet": "Подготовка квартального отчёта и проверка налоговой декларации.",
        "huilv": "查询人民币兑换外币的最新汇率。",
        "reise": "Dienstreisen buchen und Reisekosten abrechnen.",
        "beonyeok": "계약서를 영어로 번역합니다.",
    }.items():
        reviewer.serve(name, description, description)
    for query, name in {
        "налоговая декларация": "otchet",
        "помоги мне с квартальным отчётом": "otchet",
        "帮我看一下今天美元的汇率是多少": "huilv",
        "Ich muss eine Dienstreise buchen": "reise",
        "이 계약서 번역해 줘": "beonyeok",
    }.items():
        assert names(reviewer.search(query)) == [name], query
    for chat in ("привет, как дела и что нового?", "продолжай", "好的，继续", "ja bitte, weiter"):
        assert reviewer.search(chat) == [], chat


def test_a_word_in_a_body_does_not_answer_a_chinese_sentence(reviewer):
    reviewer.serve("dianfei", "比较电力供应商的价格。", "如果导入账单时报错，请检查日期格式。")
    assert reviewer.search("为什么这里会报错") == []
    assert names(reviewer.search("哪家供应商更便宜")) == ["dianfei"]


def test_words_that_are_rare_in_skills_at_large_are_better_evidence():
    def rarity(text, in_summary=0):
        terms = tokenize(text).terms
        return general_rarity(terms, np.full((1, len(terms)), in_summary))[0].tolist()

    template, churn, unheard_of = rarity("templates churn zorblax")
    assert template < churn < unheard_of
    # In another language every word is unheard of, so only a skill's subject can be specific.
    assert max(rarity("sprawdź teraz umowę najmu")) <= template
    assert min(rarity("sprawdź teraz umowę najmu", in_summary=1)) > template


def test_the_table_holds_only_words_and_a_number_is_no_evidence():
    lines = [line.split() for line in WORDS_FILE.read_text().splitlines() if line[0] != "#"]
    assert [word for line in lines for word in line[1:] if not word.isalpha()] == []
    terms = tokenize("2024 template").terms
    year, template = general_rarity(terms, np.zeros((1, 2)))[0]
    assert year <= template


def test_rare_words_in_a_body_count_for_less_in_a_large_library(reviewer, monkeypatch):
    body = "Label photos, such as a koala on a branch of eucalyptus. " * 3
    reviewer.serve("image-labels", "Train a classifier for pictures.", body)
    assert names(reviewer.search("Is eucalyptus bad for koalas?")) == ["image-labels"]

    judge = pipeline.judge
    monkeypatch.setattr(
        pipeline,
        "judge",
        lambda query, matches, scores: judge(query, replace(matches, skills=20_000), scores),
    )
    assert reviewer.search("Is eucalyptus bad for koalas?") == []
    assert names(reviewer.search("train a picture classifier")) == ["image-labels"]


def test_an_upgrade_analyses_stored_skills_again(start_server, monkeypatch):
    server = start_server(with_worker=True)
    with monkeypatch.context() as earlier:
        earlier.setattr("app.skills.search_index.features.split_description", _unsplit)
        server.admin.serve("pairing", WINE, "Match weight and acidity.")
    server.admin.serve("merge-pdfs", "Join several PDF files into one.", "Use pypdf.")
    server.sql("UPDATE search_documents SET exclusion = NULL")
    unchanged = "SELECT xmin::text FROM search_vectors ORDER BY skill_id DESC LIMIT 1"
    written_at = server.sql(unchanged)
    assert names(server.admin.search("coffee brewing")) == ["pairing"]

    with server.registry.db.transaction() as session:
        jobs.enqueue(session, AnalyseOutdated())
    server.settle()
    assert server.admin.search("coffee brewing") == []
    assert server.admin.search("wine for a dish", explain=True)[0]["explanation"]["cosine"] > 0.5
    assert server.sql("SELECT count(*) FROM search_documents WHERE exclusion IS NULL") == [(0,)]
    assert server.sql(unchanged) == written_at


def _unsplit(description):
    return Description(description, "")
