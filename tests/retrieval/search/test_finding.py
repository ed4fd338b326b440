"""What a query finds, and when it finds nothing."""

import pytest

from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from tests.support.server import problem

TASKS = {
    "my git rebase stopped with conflicts": "resolve-rebase-conflicts",
    "building the container image takes ages after each small edit": "speed-up-docker-builds",
    "CI goes red at random but the test is fine on my laptop": "find-flaky-test-cause",
    "the API answers 429 halfway through the listing": "paginate-api-with-backoff",
    "slow query": "diagnose-slow-sql-query",
}
OFF_TOPIC = [
    "Hello there!",
    "What is the capital of Peru?",
    "Book me a table for two on Friday evening",
    "Cancel my order of running shoes and refund it to my gift card",
    "今天天气真好",
    "the",
    "???",
]


def names(results):
    return [result["name"] for result in results]


@pytest.mark.usefixtures("examples")
def test_a_task_finds_its_skill_and_other_talk_finds_none(reader):
    assert {task: names(reader.search(task))[:1] for task in TASKS} == {
        task: [name] for task, name in TASKS.items()
    }
    assert [text for text in OFF_TOPIC if reader.search(text)] == []
    for text in OFF_TOPIC:
        assert len(reader.search(text, min_confidence=0)) == 5


@pytest.mark.usefixtures("examples")
def test_neighbours_of_a_clear_answer_are_not_offered(reader):
    for task in ("my git rebase stopped with conflicts", "add an index to a busy Postgres table"):
        best, *others = (result["confidence"] for result in reader.search(task, min_confidence=0))
        assert best > 0.9
        assert max(others) < DEFAULT_MIN_CONFIDENCE
    both = reader.search("git commits lost in a rebase with conflicts")
    assert set(names(both)) == {"recover-lost-commits", "resolve-rebase-conflicts"}


def test_a_registry_of_none_and_of_one(reviewer):
    assert reviewer.search("merge two PDF files", min_confidence=0) == []
    reviewer.serve("merge-pdfs", "Join several PDF files into one.", "Use pypdf's PdfWriter.")
    assert names(reviewer.search("combine these two PDF documents")) == ["merge-pdfs"]
    assert [text for text in OFF_TOPIC if reviewer.search(text)] == []


@pytest.mark.usefixtures("examples")
def test_names_come_first_even_with_a_typo(reviewer):
    reviewer.serve("quux", "Water the plants.", "Twice a week.")
    reviewer.serve("zanzibar", "Feed the fish.", "Once a day.")
    reviewer.serve("all-about-quux", "Quux, quux and more quux.", "Quux " * 50)
    reviewer.serve("pdftools", "Stamp documents.", "One.")
    reviewer.serve("pdf-tools", "Sign letters.", "Two.")
    for query, name in {
        "quux": "quux",
        " QUUX ": "quux",
        "pdftools": "pdftools",
        "pdf-tools": "pdf-tools",
        "Read Messy CSV": "read-messy-csv",
        "zanzibr": "zanzibar",
        "zanzibaar": "zanzibar",
        "znazibar": "zanzibar",
        "sanzibar": "zanzibar",
        "stor-times-in-uct": "store-times-in-utc",
    }.items():
        assert names(reviewer.search(query))[:1] == [name], query


def test_a_word_in_use_is_not_taken_for_a_typo(reviewer):
    reviewer.serve("mocker", "Replace functions in unit tests.", "Patch them.")
    reviewer.serve("containers", "Run Docker containers.", "Use docker run.")
    assert names(reviewer.search("docker")) == ["containers"]


@pytest.mark.usefixtures("examples")
def test_identifiers_and_rare_words_are_found_anywhere_in_a_skill(reviewer):
    filler = " ".join(f"filler{number} filler{number}" for number in range(3000))
    reviewer.serve(
        "ledger",
        "Close the monthly books.",
        f"{filler}\nCall `pd.read_fwf(path)`, then `flushLedgerCache()`. In C++, at the café.",
        files=[{"path": "references/more.md", "content": "Mind the xylograph."}],
    )
    reviewer.serve("reading", "Read a report.", "Read it twice. FWF is a format. Flush the cache.")
    for query in (
        "read_fwf",
        "pd.read_fwf()",
        "how do I call flush_ledger_cache?",
        "c++",
        "cafe",
        "xylograph",
    ):
        assert names(reviewer.search(query))[:1] == ["ledger"], query


@pytest.mark.usefixtures("examples")
def test_chinese_and_japanese(reviewer):
    reviewer.serve("tables", "从文档中提取表格数据并导出为电子表格", "先识别页面，再合并单元格。")
    reviewer.serve("backup", "定期备份数据库并验证恢复流程", "每天凌晨执行全量备份。")
    reviewer.serve("minutes", "会議の録音から議事録を作成する", "話者ごとに発言を要約します。")
    reviewer.serve("invoice", "請求書をメールで送信する", "金額と宛先を確認してください。")
    titled = reviewer.serve("数据清洗", "Remove bad rows.", "Drop them.")
    for query, name in {
        "提取表格": "tables",
        "如何从PDF里提取表格？": "tables",
        "请帮我备份一下生产环境的数据库": "backup",
        "单元格": "tables",
        "議事録": "minutes",
        "昨日の会議の議事録を作ってください": "minutes",
        "お客様に請求書を送りたい": "invoice",
        "ﾒｰﾙ": "invoice",
        "数据清洗": titled["name"],
    }.items():
        assert names(reviewer.search(query))[:1] == [name], query
    for chat in (
        "你好，今天过得怎么样？",
        "中国的首都是哪里",
        "おはようございます",
        "猫が好きです",
    ):
        assert reviewer.search(chat) == [], chat


def test_search_follows_what_is_served_on_every_replica(start_server):
    reviewer, elsewhere = start_server().user("reviewer"), start_server().user("reader")

    def found(query):
        return [result["version"] for result in elsewhere.search(query)]

    first = reviewer.publish("brew", "Brew a drink.", "Steep the oolong.")
    assert found("oolong") == []
    reviewer.decide(first)
    assert found("oolong") == [1]
    second = reviewer.serve("brew", "Brew a drink.", "Grind the arabica.")
    assert (found("oolong"), found("arabica")) == ([], [2])
    reviewer.decide(second, "yank")
    assert (found("oolong"), found("arabica")) == ([1], [])
    reviewer.decide(first, "quarantine")
    assert elsewhere.search("brew", min_confidence=0) == []


@pytest.mark.usefixtures("examples")
def test_explain_accounts_for_the_score(reader):
    query = "git rebase stopped with merge conflicts"
    results = reader.read("/v1/search", q=query, explain=True, min_confidence=0)["results"]
    scores = [result["score"] for result in results]
    assert scores == sorted(scores, reverse=True)
    for result in results:
        assert sum(result["explanation"]["parts"].values()) == pytest.approx(
            result["score"], abs=1e-3
        )
    best = results[0]["explanation"]
    assert {"rebase", "conflicts"} <= best["terms"].keys()
    assert "merge conflicts" in best["phrases"]
    assert best["cosine"] > 0.5
    assert [result["explanation"] for result in reader.search(query, limit=1)] == [None]


@pytest.mark.usefixtures("examples")
def test_bad_queries(reader):
    for empty in ("", " \n", "\x00"):
        problem(reader.get("/v1/search", params={"q": empty}), 422, "empty_query")
    problem(reader.get("/v1/search"), 422, "invalid_request")
    for body, status, code in (
        ({"q": "é" * 40_000}, 413, "text_too_large"),
        ({"q": "git", "subtasks": ["a" * 40_000] * 2}, 413, "text_too_large"),
        ({"q": "git", "subtasks": ["rebase", " "]}, 422, "empty_query"),
        ({"q": "git", "limit": 0}, 422, "invalid_request"),
        ({"q": "git", "kind": "poem"}, 422, "invalid_request"),
        ({"q": "git", "namespace": "nowhere"}, 404, "namespace_not_found"),
    ):
        problem(reader.post("/v1/search", json=body), status, code)

    messy = b'{"q": "git\\u0000 rebase \\ud800 \\u001b[31mconflicts"}'
    reply = reader.post("/v1/search", content=messy, headers={"Content-Type": "application/json"})
    assert names(reply.json()["results"])[0] == "resolve-rebase-conflicts"
    for longest in (" ".join(f"w{n}," for n in range(9000)), "x" * 65_536, "漢字" * 10_000):
        assert len(reader.search(longest, min_confidence=0, explain=True)) == 5
