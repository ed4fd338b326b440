import pytest

from tests.support.server import ok, skill_url


class Skill:
    """A served skill, with short forms for reporting on it."""

    def __init__(self, version):
        self.url = skill_url(version)

    def try_report(self, user, note=None, outcome="success", **fields):
        report = {"outcome": outcome, "note": note, **fields}
        return user.post(f"{self.url}/experiences", json=report)

    def report(self, *args, **fields):
        return ok(self.try_report(*args, **fields))

    def log(self, user, **filters):
        return user.items(f"{self.url}/experiences", **filters)

    def lessons(self, user, **params):
        lessons = user.read(f"{self.url}/memory", **params)["lessons"]
        return [(lesson["text"], lesson["count"]) for lesson in lessons]

    def review(self, user, entry, decision):
        url = f"{self.url}/experiences/{entry['id']}/reviews"
        return user.post(url, json={"decision": decision})


@pytest.fixture
def skill(reviewer):
    return Skill(
        reviewer.serve("deploy", "Deploy the web service to production.", "Run make ship.")
    )
