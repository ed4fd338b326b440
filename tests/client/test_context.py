import pytest

from skillyard import Client, Forbidden
from skillyard.models import Variable

TASK = "Renew the TLS certificate on the proxy"


@pytest.mark.filterwarnings("error::skillyard.UnfinishedEpisodeWarning")
def test_a_run_streams_and_is_resumed_from_the_command_line(server, client, run):
    server.admin.serve("zorp", "Quux the frobnicator.")
    heir = server.user("agent", "heir").token
    with client.episode(TASK, id="night") as episode:
        episode.message("user", "Do it before noon.")
        assert episode.step({"name": "ssh", "arguments": {"host": "edge"}}, result={"up": 1}).id
        assert episode.write_scratchpad("The key is in the vault.").revision == 1
        (taken,) = episode.context(max_tokens=500, observation={"up": 1}).trajectory
        assert episode.step(taken.action).step_count == 2
        assert episode.working_memory().trajectory[1].action.arguments == {"host": "edge"}
        episode.hand_over("heir")
    with pytest.raises(Forbidden):
        client.append_steps("night", [{"action": "exit"}])

    def as_heir(*arguments, **options):
        return run("episode", *arguments, token=heir, **options).out

    own = ("--episode", "night")
    assert as_heir("scratchpad", *own) == "The key is in the vault.\n"
    as_heir("scratchpad", "-", *own, stdin="Schlüssel found".encode("utf-16"))
    as_heir("message", "Nearly done.", "--role", "assistant", *own)
    assert "3 steps" in as_heir("step", "certbot renew", "--result", "Renewed.", *own)
    prompt = as_heir("context", "night", "--max-tokens", 500)
    for text in (TASK, "before noon", "Schlüssel", 'ssh(host="edge")', "certbot renew => Renewed."):
        assert text in prompt

    with Client(server.url, heir) as other, other.episode(TASK, id="night") as resumed:
        resumed.report("zorp")
        resumed.finish(success=True)
    assert client.get_links("zorp").links[0].episodes == ["night"]
    shown = run("links", "zorp").out
    assert TASK in shown and "0.64" in shown
    assert "It takes 5 finished episodes" in run("doctor").out


def test_the_clients_own_models_can_be_sent_back(client):
    call = {"name": "ssh", "arguments": {"host": "edge"}}
    client.record_episode("first", task=TASK, steps=[{"action": call, "result": "Up."}])
    client.append_history("first", [{"role": "assistant", "content": "Connected."}])
    memory = client.get_working_memory("first")
    (step,) = memory.trajectory
    client.record_episode("copy", task=TASK, steps=[step, {"action": step.action, "result": "Up."}])
    client.append_steps("copy", iter(memory.trajectory))
    assert client.get_episode("copy").steps == [step] * 3
    assert client.record_episode("talk", task=TASK, messages=memory.history).created
    assert not client.recall({"last": [memory]}, TASK, previous_action=step.action).results

    parts = {"description": "Log in to a host.", "body": "", "steps": [{"action": step.action}]}
    client.publish(name="log-in", variables=[Variable(name="host", source="task")], **parts)
    assert not client.preview_utility([client.get_skill("log-in@1")], [TASK]).unreadable
