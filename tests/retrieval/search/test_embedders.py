"""Other embedders: a folder, and a remote endpoint that may be down."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from app.errors import SetupError, Unavailable
from app.infra.providers.embedders import Embedders
from app.infra.providers.embedders.files import ModelFiles, find_files
from app.infra.providers.embedders.pooling import read_pooling
from app.settings import Settings
from app.skills.search_index.backfill import embed_missing
from app.tasks.corpus.task_vectors import embed_wanted
from tests.support.server import codes, ok, wait_until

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


def remote_of(endpoint, **settings):
    embedders = Embedders(Settings(**endpoint.settings | settings))
    return embedders.get(embedders.configured)


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_text_is_set_aside_and_counted(start_server, endpoint, status, caplog):
    server = start_server(**endpoint.settings)
    endpoint.go_down()
    server.admin.serve("poison", "Poison the well.", "Do not.")
    add_skills(server.admin)
    for id, task in enumerate(["Poison ivy itches", "Join two PDF files"]):
        episode = {"task": task, "success": True, "steps": [{"action": "act"}]}
        ok(server.admin.put(f"/v1/episodes/default/{id}", json=episode))

    endpoint.intercept = lambda texts: any("Poison" in text for text in texts) and (status, {}, {})
    embed_missing(server.registry)
    assert "refuses default/poison@1" in caplog.text
    assert embed_wanted(server.registry, server.sql("SELECT id FROM namespaces")[0][0], "examples")
    assert server.sql("SELECT count(*) FROM task_vectors WHERE model_id > 0") == [(2,)]
    assert best_by_meaning(server.admin) == ["car-trouble"]
    assert "skillyard_versions_unembedded 1.0" in server.admin.get("/metrics").text
    reply = server.admin.read("/v1/search", q="Poison the well")
    assert (reply["results"][0]["name"], codes(reply["warnings"])) == ("poison", ["keywords_only"])


def test_a_text_that_brings_the_endpoint_down_is_set_aside(endpoint, monkeypatch):
    monkeypatch.setattr("app.infra.providers.embedders.remote._FIRST_WAIT_SECONDS", 0.001)
    embed = partial(remote_of(endpoint).embed, max_tokens=8, patient=True)
    endpoint.intercept = lambda texts: "Poison" in texts and (502, {}, {})
    assert embed(["a", "Poison", "b"]).any(axis=1).tolist() == [True, False, True]

    # An outage is not the text's fault, whether it lasts or ends just before the probe.
    replies = [(502, {}, {})] * 4
    endpoint.intercept = lambda texts: replies and replies.pop()
    assert embed(["a"]).any()
    endpoint.intercept = lambda texts: (502, {}, {})
    with pytest.raises(Unavailable, match="502"):
        embed(["a"])


def test_the_batch_size_that_an_endpoint_takes_is_found_once(endpoint):
    sizes = []
    endpoint.intercept = lambda texts: (
        sizes.append(len(texts)) or (len(texts) > 10 and (400, {}, {}))
    )
    remote, texts = remote_of(endpoint), [f"text {number}" for number in range(70)]
    first = remote.embed(texts, max_tokens=8)
    sizes.clear()
    assert remote.embed(texts, max_tokens=8) == pytest.approx(first)
    assert (max(sizes), sum(sizes)) == (8, 70)
    assert remote.embed(texts[33:34], max_tokens=8)[0] == pytest.approx(first[33])


def test_a_text_is_cut_by_bytes_and_further_until_it_fits(endpoint):
    remote_of(endpoint).embed(["数" * 2000], max_tokens=256)
    assert endpoint.texts == ["数" * 341]
    endpoint.intercept = lambda texts: any(len(text) > 128 for text in texts) and (500, {}, {})
    assert remote_of(endpoint).embed(["a", "数" * 2000], max_tokens=256).any(axis=1).all()
    assert endpoint.texts[-1] == "数" * 85


def test_a_bad_key_is_not_blamed_on_the_texts(endpoint):
    endpoint.intercept = lambda texts: (400, {}, {"error": {"message": "API key not valid."}})
    with pytest.raises(Unavailable, match="API key not valid"):
        remote_of(endpoint).embed(["a", "b"], max_tokens=8, patient=True)


def test_an_azure_url_keeps_its_version(endpoint):
    url = f"{endpoint.url}/embeddings?api-version=2024-10-21"
    endpoint.path = "/v1/embeddings?api-version=2024-10-21"
    assert remote_of(endpoint, embedding_url=url).embed(["a"], max_tokens=8).any()


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, [2, 4]),
        ({"pooling_mode": "cls"}, [1, 6]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 6]),
        ({"pooling_mode": "lasttoken"}, [3, 2]),
        ({"pooling_mode_max_tokens": True}, [3, 6]),
        ({"pooling_mode": "weightedmean"}, [7 / 3, 10 / 3]),
        ({"pooling_mode": ["mean", "cls"]}, [2, 4, 1, 6]),
    ],
)
def test_both_forms_of_the_pooling_file_are_read(tmp_path, config, expected):
    (path := tmp_path / "config.json").write_text(json.dumps(config))
    pool = read_pooling(ModelFiles(tmp_path, tmp_path, path, None))
    assert pool(np.array([[1.0, 6], [3, 2]])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("1_Pooling/config.json", {"pooling_mode": "attention"}, "attention"),
        ("modules.json", [{"type": "sentence_transformers.models.Dense"}], "Dense"),
    ],
)
def test_a_model_whose_layers_cannot_be_run_is_refused(embedders, tmp_path, name, content, named):
    files = find_files(embedders.configured)
    (tmp_path / "model.onnx").symlink_to(files.weights)
    (tmp_path / "tokenizer.json").symlink_to(files.tokenizer)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / name).write_text(json.dumps(content))
    other = Embedders(Settings(embedding_model=str(tmp_path)))
    with pytest.raises(SetupError, match=named):
        other.get(other.configured)


def test_weights_beside_the_graph_are_downloaded_before_it(monkeypatch):
    parts = ["onnx/model.onnx.data", "onnx/model.onnx_data", "onnx/model.onnx_data_1"]
    offered = ["tokenizer.json", "onnx/model.onnx", "onnx/model_fp16.onnx.data", *parts]
    listing = Mock(siblings=[Mock(rfilename=name) for name in offered])
    download = Mock(side_effect=lambda _, name: name)
    monkeypatch.setattr("huggingface_hub.model_info", Mock(return_value=listing))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    find_files(Embedders(Settings(embedding_model="example/large")).configured)
    assert [call.args[1] for call in download.mock_calls] == ["tokenizer.json", *parts, offered[1]]
