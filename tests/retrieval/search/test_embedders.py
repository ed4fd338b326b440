"""Other embedders: a folder, and a remote endpoint that may be down."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from app.errors import SetupError, Unavailable
from app.infra.providers.embedders import Embedders
from app.infra.providers.embedders.files import find_files
from app.settings import Settings
from tests.support.server import codes, wait_until

# Shares no word with the skill that it is to find.
PARAPHRASE = "automobile refuses to crank"


def add_skills(user):
    user.serve("car-trouble", "Diagnose a car engine that will not start.", "Check the battery.")
    user.serve("merge-pdfs", "Join several PDF files into one.", "Use pypdf.")


def best_by_meaning(user):
    results = user.search(PARAPHRASE, min_confidence=0, explain=True)
    return [result["name"] for result in results if result["explanation"]["cosine"]][:1]


def test_a_model_in_a_folder(start_server, embedders, tmp_path):
    files = find_files(embedders.configured)
    (tmp_path / "model.onnx").symlink_to(files.weights)
    with pytest.raises(SetupError, match=r"tokenizer\.json"):
        start_server(embedding_model=str(tmp_path))
    (tmp_path / "tokenizer.json").symlink_to(files.tokenizer)
    admin = start_server(embedding_model=str(tmp_path)).admin
    add_skills(admin)
    assert best_by_meaning(admin) == ["car-trouble"]

    (tmp_path / "model.onnx").unlink()
    (tmp_path / "model.onnx").write_text("half a download")
    with pytest.raises(SetupError, match="Cannot run the embedding model"):
        start_server(embedding_model=str(tmp_path))


def test_a_model_that_is_here_loads_without_the_network(embedders, monkeypatch):
    files = find_files(embedders.configured)
    for call in ("model_info", "hf_hub_download"):
        monkeypatch.setattr(f"huggingface_hub.{call}", None)
    assert find_files(embedders.configured) == files


def test_a_hub_that_cannot_be_reached_is_reported_at_the_first_try(monkeypatch):
    get = Mock(side_effect=ConnectionError("Network is unreachable"))
    monkeypatch.setattr("huggingface_hub.hf_api.get_session", lambda: Mock(get=get))
    absent = Embedders(Settings(embedding_model="example/absent")).configured
    with pytest.raises(SetupError, match=r"Cannot download .*Network is unreachable"):
        find_files(absent)
    assert get.call_count == 1


def test_a_remote_model_with_another_scale_of_cosines(start_server, endpoint):
    admin = start_server(
        **endpoint.settings, embedding_api_key="key", embedding_query_prefix="task: "
    ).admin
    add_skills(admin)
    assert best_by_meaning(admin) == ["car-trouble"]
    assert admin.search("Who painted the Mona Lisa?") == []
    assert f"task: {PARAPHRASE}" in endpoint.texts
    assert endpoint.keys == {"Bearer key"}


@pytest.mark.parametrize("ever_answered", [True, False])
def test_an_outage_loses_nothing(start_server, endpoint, ever_answered):
    if not ever_answered:
        endpoint.go_down()
    server = start_server(with_worker=True, **endpoint.settings)
    endpoint.go_down()
    add_skills(server.admin)

    reply = server.admin.read("/v1/search", q="join these PDF files")
    assert [result["name"] for result in reply["results"]] == ["merge-pdfs"]
    assert codes(reply["warnings"]) == ["keywords_only"]

    failures = []
    endpoint.intercept = lambda texts: failures.append(texts) or (401, {}, {})
    wait_until(lambda: failures)
    endpoint.come_back()
    server.settle()
    assert best_by_meaning(server.admin) == ["car-trouble"]
    assert server.admin.read("/v1/search", q="pdf")["warnings"] == []


def test_patient_calls_retry_and_bad_replies_are_refused(endpoint):
    embedders = Embedders(Settings(**endpoint.settings))
    remote = embedders.get(embedders.configured)
    replies = [(429, {"Retry-After": "0"}, {}), (500, {"Retry-After": "0"}, {})]
    endpoint.intercept = lambda texts: replies.pop() if replies else None
    assert remote.embed(["", "b"] * 40, max_tokens=8, patient=True).shape == (80, 385)

    for body in ("text", {"data": []}, {"data": [{"embedding": [0, 0]}]}, {"data": [{}]}):
        endpoint.intercept = lambda texts, body=body: (200, {}, body)
        with pytest.raises(Unavailable):
            remote.embed(["a"], max_tokens=8)


def test_a_failed_endpoint_is_left_alone_for_a_while(endpoint, monkeypatch):
    monkeypatch.setattr("app.infra.providers.embedders.remote.REST_SECONDS", 60)
    embedders = Embedders(Settings(**endpoint.settings))
    calls = []
    endpoint.intercept = lambda texts: calls.append(texts) or (503, {}, {})
    for _ in range(3):
        with pytest.raises(Unavailable):
            embedders.get(embedders.configured).embed(["a"], max_tokens=8)
    assert len(calls) == 1


def test_another_model_under_the_same_name_is_noticed(start_server, endpoint):
    start_server(**endpoint.settings)
    endpoint.offset = -1.5
    with pytest.raises(SetupError, match="reindex"):
        start_server(**endpoint.settings)


def test_a_text_gets_one_vector_on_an_idle_and_on_a_busy_machine(embedders):
    embed = partial(embedders.get(embedders.configured).embed, [PARAPHRASE], max_tokens=32)
    alone = embed()
    with ThreadPoolExecutor(4) as pool:
        crowded = np.concatenate([run.result() for run in [pool.submit(embed) for _ in range(12)]])
    assert crowded @ alone[0] == pytest.approx(1, abs=1e-4)
