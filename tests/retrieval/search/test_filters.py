"""Namespaces, kinds and granularities."""

import pytest

from tests.support.server import problem

TOPICS = ["billing", "search", "mail", "chat", "video", "maps", "login", "upload", "backup", "feed"]


@pytest.mark.parametrize("scan", [True, False], ids=["exact", "hnsw"])
def test_a_narrow_filter_gives_a_full_page_of_its_own_best(server, admin, monkeypatch, scan):
    monkeypatch.setattr("app.retrieval.search.candidates.is_scan_cheaper", lambda *_: scan)
    server.configure(review="auto")
    server.namespace("small", review="auto")
    # More better matches than any list is read for.
    for number in range(90):
        admin.publish(
            f"deploy-{number}", f"Deploy service {number} to Kubernetes.", f"Step {number}."
        )
    for topic in TOPICS[:4]:
        admin.publish(f"{topic}-rule", f"Never rename the {topic} team.", topic, kind="rule")
        admin.publish(f"{topic}-step", f"Greet the {topic} team.", topic, granularity="subtask")
        admin.publish(f"{topic}-small", f"Thank the {topic} team.", topic, namespace="small")

    for suffix, narrow in {
        "rule": {"kind": "rule"},
        "step": {"granularity": "subtask"},
        "small": {"namespace": "small"},
    }.items():
        page = admin.search("deploy the mail service to Kubernetes", min_confidence=0, **narrow)
        assert page[0]["name"] == f"mail-{suffix}"
        assert {item["name"] for item in page} == {f"{topic}-{suffix}" for topic in TOPICS[:4]}
    assert admin.search("deploy", min_confidence=0, kind="rule", namespace="small") == []
    assert len(admin.search("deploy", min_confidence=0, limit=100)) == 100
    assert admin.search("service 77")[0]["name"] == "deploy-77"


def test_another_namespace_is_neither_shown_nor_felt(server, admin, reader):
    server.namespace("secret", review="auto")
    admin.serve("merge-pdfs", "Join PDF files.", "Use pypdf.")
    admin.serve("split-pdfs", "Split a PDF by page.", "Use qpdf.")
    before = reader.search("join PDF files for project falcon", explain=True, min_confidence=0)

    for topic in TOPICS:
        admin.publish(f"falcon-{topic}", f"Join {topic} PDF files.", "Falcon.", namespace="secret")

    assert (
        reader.search("join PDF files for project falcon", explain=True, min_confidence=0) == before
    )
    assert reader.search("falcon-mail") == []
    problem(reader.get("/v1/search", params={"q": "pdf", "namespace": "secret"}), 404)
    both = server.user("reader", "wide", ["default", "secret"])
    found = both.search("join PDF files", limit=20, min_confidence=0)
    assert {item["namespace"] for item in found} == {"default", "secret"}
