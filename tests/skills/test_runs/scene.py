from textwrap import dedent

from tests.support.server import version_url, wait_until

PASSING = "def test_it():\n    assert True\n"
FAILING = "def test_it():\n    assert 1 + 1 == 3\n"


def carrying(tests, **others):
    files = {"tests/test_it.py": dedent(tests), **others}
    return [{"path": path, "content": content} for path, content in files.items()]


def report_of(user, version):
    """The version's report, once its tests have ended."""

    def ended():
        report = user.read(f"{version_url(version)}/tests")
        return report["state"] != "queued" and report

    return wait_until(ended)
