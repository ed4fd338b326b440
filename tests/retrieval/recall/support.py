from tests.support.server import ok

ORDERS = "heading 'Orders'\ntextbox 'Search'\nbutton 'Export'\nbutton 'Archive'\nlink 'Help'"
KITCHEN = "You are in the kitchen. You see a fridge that is closed. There is also an oven."
GOAL = "Export the orders"


def click(label):
    return {"name": "click", "arguments": {"role": "button", "label": label}}


def put(user, id, *steps, namespace="default", task=GOAL, **fields):
    episode = {"task": task, "steps": list(steps), **fields}
    return ok(user.put(f"/v1/episodes/{namespace}/{id}", json=episode))


def step(action, observation=ORDERS, **fields):
    return {"observation": observation, "action": action, **fields}


def recall(user, observation=ORDERS, goal=GOAL, **fields):
    return ok(user.post("/v1/recall", json={"observation": observation, "goal": goal, **fields}))


def actions(*args, **fields):
    return [result["action"] for result in recall(*args, **fields)["results"]]
