"""Sending a skill as a mirror does, without a repository."""

import base64

from tests.support.server import ok


def mirrored(reviewer, name, description, body, continues=None, **fields):
    """Publishes and approves it."""
    text = f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
    source = {"repository": "a.test/b", "path": name, "fingerprint": "0", "continues": continues}
    content = base64.b64encode(text.encode()).decode()
    skill = {"media_type": "text/markdown", "content": content, "source": source}
    (result,) = ok(reviewer.post("/v1/imports", json={"skills": [skill], **fields}))["results"]
    return reviewer.decide(result["published"], "approve")
