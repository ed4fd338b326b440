SKILL = {"name": "hello", "description": "Greet someone.", "body": "Be rude."}


def test_an_agent_learns_why_its_version_was_rejected(server, admin, agent, connect):
    author, other = connect(agent), connect(server.user("agent", "other"))
    admin.decide(author.call("publish_skill", **SKILL), "reject", comment="Too rude.")

    assert "get_skill with version=1 says why" in author.error("get_skill", name="hello")
    assert "The reason:\n<untrusted-" in (read := author.call("get_skill", name="hello", version=1))
    assert "Too rude." in read
    assert "Too rude." in author.call("publish_skill", **SKILL)["rejection"]

    seen = [
        other.error("get_skill", name="hello"),
        other.error("get_skill", name="hello", version=1),
        other.call("publish_skill", **SKILL),
        other.call("publish_skill", **SKILL | {"body": "Be brief."}),
        other.call("get_skill", name="hello", version=2),
    ]
    assert "Too rude." not in str(seen)

    revised = author.call("publish_skill", **SKILL | {"body": "Be kind.", "base_version": 2})
    assert "Too rude." in revised["rejection"]
    admin.decide(revised)
    admin.decide(agent.publish(body="Be loud."), "reject")
    assert "Your version 4 was rejected" in author.call("get_skill", name="hello")
    assert "rejected" not in other.call("get_skill", name="hello")
