import json

import pytest

from app.episodes.redaction import is_redaction_of, scrub
from app.episodes.steps import Step
from tests.support.server import ok

PAGE = "[7] textbox 'Name'\n[12] textbox 'Password *' required"


def call(**arguments):
    return {"name": "act", "arguments": arguments}


def scrubbed(**step):
    return scrub(None, [Step(**{"action": "look"} | step)], 64)[1][0]


@pytest.mark.parametrize(
    "step",
    [
        {"result": {"password": "swordfish"}},
        {"result": json.dumps({"password": 'ä"swordfish'})},
        {"result": 'HTTP 200\n{"password": "swordfish"}'},
        {"result": "{'db_password': 'swordfish'}"},
        {"state": {"api_key": "swordfish"}},
        {"action": call(cookie={"sid": "swordfish"})},
        {"action": call(api_key=["swordfish"])},
        {"action": call(body='{"password":"swordfish"}')},
        {"action": call(element="Password input field", text="swordfish")},
        {"action": call(bid="12", value="swordfish"), "observation": PAGE},
        {"action": "fill('12', 'swordfish')", "observation": PAGE},
        {"action": "type [12] [swordfish] [1]", "state": PAGE},
        {"action": "fill('12', value='swordfish')", "observation": PAGE},
        {
            "action": 'type(text="swordfish", ref="f1e5")',
            "state": '- textbox "Password" [ref=f1e5]',
        },
        {"action": 'type(element="Password field", text="swordfish")'},
        {"action": "fill('#password', 'swordfish')"},
        {"action": "set('12', 'swordfish')", "observation": PAGE},
        {"action": "login(password='swordfish-9')", "thought": "It is swordfish-9."},
        {"action": call(github_token="swordfish", idToken="swordfish", pin_code="swordfish")},
        {"action": call(password_confirmation="swordfish", password2="swordfish")},
        {"action": call(headers=[{"name": "Authorization", "value": "swordfish"}])},
        {"action": 'curl -H "Cookie: a=b; sid=swordfish" -H "X-Api-Key: swordfish-9" x'},
        {"action": "curl x/?api_key=swordfish-1 && SECRET_KEY=swordfish-2 go --token swordfish-3"},
        {"action": 'ACME_TOKEN="swordfish" go --api-key "swordfish"'},
    ],
)
def test_a_value_that_only_its_name_gives_away_is_removed(step):
    clean = scrubbed(**step)
    assert "swordfish" not in clean.model_dump_json()
    assert scrub(None, [clean], 64)[1] == [clean]


@pytest.mark.parametrize(
    "step",
    [
        {"action": "fill('7', 'Ada')", "observation": PAGE},
        {"action": "press('12', 'Enter')", "observation": PAGE},
        {"observation": "textbox 'Password:' value='' required='true'"},
        {"result": '{"url": "/reset?token=", "next_page_token": "p2", "spin": 3, "secret": true}'},
        {"action": "PWD=/srv/app1 API_KEY=$KEY1 go --token-file keys1.txt ?page_token=abc123"},
        {"action": "connect(api_key=api_key, token=tokens[0])", "result": "Cookie: a small cake"},
        {"action": call(sell_token="USDC", name="Cookies", value="chocolate")},
        {"action": call(secret=False, password="", cookies=None)},
    ],
)
def test_what_only_stands_near_such_a_name_is_kept(step):
    assert scrubbed(**step).model_dump() == Step(**{"action": "look"} | step).model_dump()


def test_a_password_box_is_known_from_the_latest_page_that_has_its_id(agent):
    steps = [
        {"action": "goto('/login')", "result": PAGE},
        {"action": "fill('7', 'Ada')", "result": "Done."},
        {"action": "fill('12', 'swordfish')", "result": "[12] textbox 'Search'"},
        {"action": "fill('12', 'lamps')"},
    ]
    ok(agent.put("/v1/episodes/default/whole", json={"task": "Log in", "steps": steps}))
    ok(agent.put("/v1/episodes/default/streamed", json={"task": "Log in"}))
    for start in (0, 1, 2, 3, 2):
        more = {"steps": [steps[start]], "start": start}
        ok(agent.post("/v1/episodes/default/streamed/steps", json=more))
    for id in ("whole", "streamed"):
        stored = [step["action"] for step in agent.read(f"/v1/episodes/default/{id}")["steps"]]
        assert stored[1:] == ["fill('7', 'Ada')", "fill('12', '[REDACTED]')", "fill('12', 'lamps')"]


def test_json_stays_json():
    result = scrubbed(result={"pin": 4821, "cvv": "123", "id": 7}).result
    assert json.loads(result) == {"pin": "[REDACTED]", "cvv": "[REDACTED]", "id": 7}


def test_a_task_is_known_again_with_its_secret():
    assert is_redaction_of("Use [REDACTED] or [REDACTED]", "Use a-1 or b-2")
    assert is_redaction_of("Go", "Go")
    assert not is_redaction_of("Use [REDACTED] now", "Use a-1 later")
    assert not is_redaction_of("Go", "Go on")
