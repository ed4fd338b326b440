import pytest

from app.errors import SetupError
from app.settings import load_settings

USABLE = ["https://skills.example.com/a/b/", "http://[::1]:8080", "http://my_host:11434/v1"]
UNUSABLE = [
    "skills.example.com",
    "ftp://example.com",
    "http://",
    "http://[oops",
    "http://example.com:port",
    "http://me:hunter2@example.com",
    "http://example.com//yard",
    "http://example.com/a b",
    "http://example.com/?key=hunter2",
    "http://example.com#top",
]


@pytest.mark.parametrize("name", ["public_url", "embedding_url", "chat_url"])
def test_a_url_is_kept_as_given_or_refused_in_one_line(name, monkeypatch):
    variable = f"SKILLYARD_{name.upper()}"
    for url in USABLE:
        monkeypatch.setenv(variable, url)
        assert getattr(load_settings(), name) == url
    for url in UNUSABLE:
        monkeypatch.setenv(variable, url)
        with pytest.raises(SetupError, match=f"^{variable} is not valid: .*https://.*$") as refusal:
            load_settings()
        assert "hunter2" not in str(refusal.value)
