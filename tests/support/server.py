"""A running server, and callers of it, for tests."""

import socket
import ssl
import threading
import time
import uuid
from dataclasses import replace

import httpx
import uvicorn

from app.web.http.header_limit import BoundedProtocol
from app.web.main import create_app

ADMIN_TOKEN = "test-admin-token-0123456789-0123456789"
# Loading the certificate store, once for each client, would take longer than most tests.
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class User(httpx.Client):
    """Plain HTTP with a token, and short forms of the calls that set a scene."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=60, verify=_NO_TLS, trust_env=False)
        self.token = token

    def try_publish(self, name="hello", description="Greet someone.", body="Say hello.", **fields):
        fields |= {"name": name, "description": description, "body": body}
        return self.post("/v1/skills", json=fields)

    def publish(self, *args, **fields):
        return ok(self.try_publish(*args, **fields))

    def upload(self, content, media_type="text/markdown", **params):
        headers = {"Content-Type": media_type}
        return self.post("/v1/skills", content=content, headers=headers, params=params)

    def try_decide(self, version, decision, **fields):
        return self.post(f"{version_url(version)}/reviews", json={"decision": decision, **fields})

    def decide(self, version, decision="approve", **fields):
        return ok(self.try_decide(version, decision, **fields))

    def serve(self, *args, **fields):
        """Publish and approve, as a reviewer."""
        version = self.publish(*args, **fields)
        return self.decide(version) if version["status"] == "pending" else version

    def read(self, url, **params):
        return ok(self.get(url, params=params or None))

    def items(self, url, **params):
        return self.read(url, **params)["items"]

    def search(self, q, **fields):
        return ok(self.post("/v1/search", json={"q": q, **fields}))["results"]


class Server:
    def __init__(self, registry, *, with_worker):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        settings = registry.settings.model_copy(
            update={"public_url": registry.settings.public_url or self.url}
        )
        self.registry = replace(registry, settings=settings)
        app = create_app(self.registry, with_worker=with_worker)
        config = uvicorn.Config(app, http=BoundedProtocol, log_config=None, access_log=False)
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._listener],))
        self._users = []
        self.admin = self.connect(ADMIN_TOKEN)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        for user in self._users:
            user.close()
        self._uvicorn.should_exit = True
        self._thread.join()
        self._listener.close()

    def connect(self, token):
        self._users.append(User(self.url, token))
        return self._users[-1]

    def user(self, role, name=None, namespaces=None):
        request = {"name": name or role, "role": role, "namespaces": namespaces}
        return self.connect(ok(self.admin.post("/v1/tokens", json=request))["token"])

    def namespace(self, name, **settings):
        return ok(self.admin.post("/v1/namespaces", json={"name": name, **settings}))

    def configure(self, namespace="default", **settings):
        return ok(self.admin.patch(f"/v1/namespaces/{namespace}", json=settings))

    def start_traffic(self, name="hello", namespace="default"):
        """Turn trials on and draw once for the skill, so that its next version is a candidate."""
        self.configure(namespace, trials=True)
        episode = {"episode": str(uuid.uuid4()), "expects_outcome": False}
        self.admin.search(name, namespace=namespace, limit=1, **episode)

    def sql(self, statement, *parameters):
        with self.registry.db.driver() as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def tables_holding(self, text):
        """The tables in which `text` occurs, in any column, as text or as bytes."""
        tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        holds = "SELECT 1 FROM {} t WHERE strpos(t::text, %s) > 0 OR strpos(t::text, %s) > 0"
        return [
            table for (table,) in tables if self.sql(holds.format(table), text, text.encode().hex())
        ]

    def settle(self):
        """Wait until background work is done. Needs `with_worker`."""
        wait_until(lambda: self.admin.read("/v1/status")["jobs_pending"] == 0)


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def problem(response, status, code=None):
    """Check that the reply is a problem document with this status and code, and return it."""
    assert response.status_code == status, f"{response.status_code} {response.text}"
    assert response.headers["content-type"] == "application/problem+json"
    document = response.json()
    assert document["status"] == status
    assert document["detail"]
    assert code in (None, document["code"]), document
    return document


def skill_url(version):
    return f"/v1/skills/{version['namespace']}/{version['name']}"


def version_url(version):
    return f"{skill_url(version)}/versions/{version['version']}"


def codes(messages):
    return [message["code"] for message in messages]


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return result
