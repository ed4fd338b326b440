"""Three workflows, each calling the one before."""

SECRET = "the-login-form"
TASK = "Refund an order of a customer."


def call(skill, version=1, **arguments):
    return {"skill": skill, "version": version, "arguments": arguments}


def serve_chain(reviewer):
    login = reviewer.serve("log-in", "Sign in.", steps=[{"action": f"fill {SECRET} with {{user}}"}])
    find = reviewer.serve(
        "find-order", "Look a parcel up.", steps=[call("log-in", user="{user}"), {"action": "list"}]
    )
    refund = reviewer.serve(
        "refund",
        TASK,
        variables=["email", {"name": "order", "step": 1, "path": "id"}],
        steps=[call("default/find-order", user="{email}"), {"action": "refund {order}"}],
    )
    return login, find, refund
