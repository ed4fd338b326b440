"""A skill whose answers depend on facts in it, and a scripted model that knows only some."""

import json
import re

from tests.support.server import ok

PORTS = {"amber": 7101, "birch": 7202, "cedar": 7303, "dune": 7404, "elm": 7505, "fern": 7606}
DESCRIPTION = "Look up the port on which one of our services listens."
HELPFUL = "\n".join(f"{service} listens on {port}." for service, port in PORTS.items())
USELESS = "Be brief."
HARMFUL = "\n".join(f"{service} listens on 80." for service in PORTS)
HIDDEN = "xanswerkey"


def evals_file(cases):
    return {"path": "evals/evals.json", "content": json.dumps({"evals": cases})}


def port_cases(*more_checks, count=6):
    return [
        {
            "id": service,
            "prompt": f"On which port does the service {service} listen?",
            "expected_output": f"{port} {HIDDEN}",
            "trap": HIDDEN,
            "assertions": [{"text": f"Right {HIDDEN}", "pattern": str(port)}, *more_checks],
        }
        for service, port in list(PORTS.items())[:count]
    ]


def publish_ports(user, body, *more_checks, **fields):
    files = [evals_file(port_cases(*more_checks, count=fields.pop("count", 6)))]
    return user.publish("ports", DESCRIPTION, body, files=files, **fields)


def answer(text, knows=0):
    """It believes a skill, and by itself knows the ports of the first few services."""
    service = re.search(r"service (\w+) listen", text)[1]
    told = re.search(rf"{service} listens on (\d+)", text)
    own = PORTS[service] if service in list(PORTS)[:knows] else None
    return f"It is port {told[1] if told else own}." if told or own else "I do not know."


def model(knows=0):
    """For `ChatEndpoint.reply`. As a judge, it passes an answer that names a port."""

    def reply(asked):
        if "<work>" not in asked.material:
            return answer(asked.instructions + asked.material, knows)
        port = re.search(r"port \d+", asked.material.partition("<work>")[2])
        return {"grades": [{"check": 1, "quote": port[0] if port else "", "passed": bool(port)}]}

    return reply


def take_steps(user, run, respond=answer):
    """Does what the client does, for a run in the mode `chat`."""
    url = f"/v1/eval-runs/{run['id']}"
    while steps := user.read(f"{url}/steps", limit=8)["steps"]:
        for step in steps:
            output = respond(" ".join(message["content"] for message in step["messages"]))
            result = {"kind": step["kind"], "output": output}
            ok(user.put(f"{url}/steps/{step['position']}", json=result))
    return user.read(url)
