from tests.support.server import ok, problem

RUN = "/v1/episodes/default/run"


def test_an_episode_goes_only_to_a_principal_who_can_write_to_it(server, agent):
    def hand_over(name):
        return agent.post(f"{RUN}/handover", json={"to": name})

    server.namespace("other")
    server.user("reader", "reads")
    server.user("agent", "elsewhere", ["other"])
    server.user("reader", "mixed")
    server.user("agent", "mixed", ["other"])
    for name in ("revoked", "expired"):
        server.user("agent", name)
        server.sql(
            f"UPDATE tokens SET {'revoked_at' if name == 'revoked' else 'expires_at'} = now() "
            "WHERE principal_id = (SELECT id FROM principals WHERE name = %s)",
            name,
        )
    ok(agent.put(RUN, json={"task": "Ship it"}))
    details = {
        problem(hand_over(name), 404, "principal_not_found")["detail"].replace(name, "")
        for name in ("nobody", "reads", "elsewhere", "mixed", "revoked", "expired")
    }
    assert len(details) == 1

    rotated = server.user("agent", "revoked")
    ok(hand_over("revoked"))
    assert ok(rotated.post(f"{RUN}/handover", json={"to": "admin"}))["owner"] == "admin"
