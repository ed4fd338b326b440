import asyncio
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import skillyard
from skillyard import AsyncClient, Client, SkillRef, _calls
from tests.client.support import edited, skill_md, write_tree
from tests.support.server import ADMIN_TOKEN

METHODS = """
    add_maintainer check_alive check_ready create_namespace create_token diff dismiss_similar
    download get_archive get_file get_namespace get_original get_skill get_status list_audit_events
    list_maintainers list_namespaces list_pending list_skills list_tokens list_versions pin publish
    publish_archive publish_markdown publish_path pull purge remove_maintainer review review_many
    revoke_token search unpin update_namespace url whoami list_usage
    add_tasks delete_task delete_tasks get_utility get_utility_report list_tasks preview_utility
    delete_episode episode get_episode hand_over_episode list_episodes record_episode recall
    get_memory hide_lesson list_experiences list_pending_notes report review_experience
    erase_experience
    append_history append_steps get_context get_links get_working_memory write_scratchpad
    get_calls get_test_run get_tests rerun_tests run_tests
    get_impact dismiss_alert restart_trial
    get_evidence get_transfer list_alerts promote create_feed list_feeds revoke_feed
    induce get_induction list_inductions list_sources
    claim_brief get_brief list_briefs release_brief revise start_refinement
    get_curation list_proposals merge promote_to reinstate retire review_proposal start_curation
    create_webhook delete_webhook list_webhooks list_failed_jobs retry_job
    retry_webhook test_webhook estimate_induction
    list_mirrored preview_paths publish_paths report_deletions
    add_case list_added_cases remove_case get_evals get_eval_run upload_eval_results
    start_eval start_eval_of_path get_eval_steps finish_eval_step
    start_login collect_login log_out list_people disable_person enable_person
"""
NAMES = """
    AsyncClient Client Conflict File Forbidden IntegrityError InvalidInput LocalChanges NotFound
    RateLimited ServerError SkillRef SkillyardError Unauthenticated Unreachable
    AsyncRun Run UnfinishedEpisodeWarning
"""


def test_the_public_surface_is_pinned():
    def public(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert {name for name in skillyard.__all__ if getattr(skillyard, name)} == set(NAMES.split())
    assert public(Client) == {*METHODS.split(), "close"}
    assert public(AsyncClient) == {*METHODS.split(), "aclose"}
    assert "min_confidence" in inspect.signature(Client.search).parameters


def test_the_command_starts_without_the_server_or_the_heavy_libraries():
    code = "import sys, skillyard.cli; skillyard.cli.build_cli(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skillyard.cli.search" in loaded
    assert not {"app", "httpx", "rich", "asyncio"} & set(loaded)


def test_a_search_loads_no_other_command_and_no_reply_model(server, monkeypatch):
    monkeypatch.setenv("SKILLYARD_URL", server.url)
    monkeypatch.setenv("SKILLYARD_TOKEN", ADMIN_TOKEN)
    code = "import atexit, sys, skillyard.cli; atexit.register(lambda: print(*sys.modules))"
    code += "; skillyard.cli.main(['search', 'greet someone', '--json'])"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {'"results":', "skillyard.cli.search"} <= loaded
    assert not {"httpx", "pydantic", "rich", "skillyard.cli.sync"} & loaded


def test_the_async_client_does_the_same(server, monkeypatch):
    monkeypatch.setattr(_calls, "PAGE_SIZE", 1)
    folder = write_tree("hello", {"SKILL.md": skill_md()})

    async def use():
        async with AsyncClient(server.url, ADMIN_TOKEN) as client:
            both = await asyncio.gather(
                client.publish_path(folder), client.publish_markdown(skill_md("other"))
            )
            await client.review_many(both, "approve")
            assert [skill.name async for skill in client.list_skills()] == ["hello", "other"]
            hit = (await client.search("hello")).results[0]
            assert (await client.pull(hit, "into")).path == Path("into/hello")
            with pytest.raises(skillyard.NotFound):
                await client.get_skill("absent")

    asyncio.run(use())
    assert Path("into/hello/SKILL.md").read_text() == skill_md()


def test_pages_are_fetched_as_they_are_needed(gateway, admin, monkeypatch):
    monkeypatch.setattr(_calls, "PAGE_SIZE", 2)
    for name in "abcde":
        admin.serve(name)
    with Client(gateway.url, ADMIN_TOKEN) as client:
        skills = client.list_skills()
        assert (next(skills).name, len(gateway.seen)) == ("a", 1)
        assert ([skill.name for skill in skills], len(gateway.seen)) == (list("bcde"), 3)


def test_search_passes_its_options(client):
    client.update_namespace("default", review="auto")
    client.publish(name="merge-pdfs", description="Merge PDF files.", body="qpdf", kind="code")
    client.publish(name="send-mail", description="Send an email.", body="smtp", granularity="task")

    def names(**options):
        return [hit.name for hit in client.search("merge PDF", min_confidence=0, **options).results]

    assert names(namespace="default") == ["merge-pdfs", "send-mail"]
    assert names(limit=1) == ["merge-pdfs"]
    assert names(kind="text") == names(granularity="task") == ["send-mail"]
    reply = client.search("merge PDF", subtasks=["send an email"], max_tokens=500, explain=True)
    assert reply.subtasks[0].results[0].name == "send-mail"
    assert "qpdf" in reply.prompt
    assert reply.results[0].explanation.parts


def test_a_newer_servers_fields_and_values_are_kept(gateway, admin):
    admin.serve()
    gateway.intercept = lambda seen, forward: edited(forward(), status="on-trial", stars=3)
    with Client(gateway.url, ADMIN_TOKEN) as client:
        skill = client.get_skill("hello")
    assert (skill.status, skill.stars) == ("on-trial", 3)


def test_an_error_carries_the_problem(client, admin):
    admin.publish()
    with pytest.raises(skillyard.Conflict) as raised:
        client.publish_markdown(skill_md(body="New."), base_version=0)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.status) == ("stale_base_version", 409)
    assert error.extra == {"name": "hello", "newest_version": 1}
    assert str(error) == error.detail != ""


def test_odd_names_stay_names(client, admin):
    admin.serve()
    for name in ("..", ".", "hello?x=1", "hello#x", "%68ello", "é\udcff"):
        with pytest.raises(skillyard.NotFound) as raised:
            client.get_skill(SkillRef("default", name))
        assert raised.value.code == "skill_not_found"
    for path in ("..", "../../1/archive", "./SKILL.md"):
        with pytest.raises(skillyard.NotFound) as raised:
            client.get_file("hello@1", path)
        assert raised.value.code == "file_not_found"
    for name in ("", "hello/versions/1"):
        with pytest.raises(skillyard.InvalidInput):
            client.get_skill(SkillRef("default", name))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [("a", "default/a"), ("team/a", "team/a"), ("a@2", "default/a@2"), ("t/a@v10", "t/a@10")],
)
def test_references(text, meaning):
    assert str(SkillRef.parse(text)) == meaning


@pytest.mark.parametrize("text", ["", "a/b/c", "a@", "a@latest", "/a", "a@-1"])
def test_malformed_references(text):
    with pytest.raises(skillyard.InvalidInput, match=r"\[namespace/\]name"):
        SkillRef.parse(text)
