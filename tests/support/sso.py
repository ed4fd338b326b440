"""Single sign-on and machines' logins, as a browser without scripts goes through them."""

from urllib.parse import parse_qsl, urlsplit

from tests.support.identity_provider import IdentityProvider
from tests.support.server import User, ok
from tests.web.console.support import field

GROUPS = "platform=admin; leads=reviewer; developers=agent"


class Provider(IdentityProvider):
    def register(self, start_server, *, auth_method="client_secret_basic", **overrides):
        """Starts a registry that is a client of this provider."""
        client = self.add_client(auth_method)
        settings = {
            "oidc_issuer": self.url,
            "oidc_client_id": client.id,
            "oidc_client_secret": client.secret,
            "oidc_groups": GROUPS,
        }
        server = start_server(**settings | overrides)
        client.redirect_uri = f"{server.registry.settings.public_url}/console/sign-in/callback"
        return server

    def authorize(self, url, subject):
        """What a person does on the provider's page. Returns the query that comes back."""
        with User(self.url, None) as browser:
            answer = browser.post(url, data={"sub": subject})
        assert answer.is_redirect, answer.text
        return dict(parse_qsl(urlsplit(answer.headers["location"]).query))

    def try_sign_in(self, server, subject, back=None):
        """A browser without scripts, and the registry's last reply to it."""
        visitor = server.connect(None)
        sent = visitor.get("/console/sign-in/provider", params={"back": back})
        answer = self.authorize(sent.headers["location"], subject)
        return visitor, visitor.get("/console/sign-in/callback", params=answer)

    def sign_in(self, server, subject, *groups, **claims):
        self.add(subject, *groups, **claims)
        visitor, reply = self.try_sign_in(server, subject)
        assert reply.status_code == 303, reply.text
        visitor.csrf = field(visitor.get("/console/login"), "csrf")
        return visitor


def start_login(server, machine="laptop"):
    return ok(server.connect(None).post("/v1/logins", json={"machine": machine}))


def collect(server, login):
    return server.connect(None).post("/v1/logins/collect", json={"secret": login["secret"]})


def type_code(visitor, code):
    return visitor.post("/console/login", data={"csrf": visitor.csrf, "code": code})


def decide(visitor, code, decision="approve"):
    form = {"csrf": visitor.csrf, "code": code, "decision": decision}
    return visitor.post("/console/login", data=form)


def log_in(server, visitor):
    """A machine of the person whom `visitor` is signed in as."""
    login = start_login(server)
    assert decide(visitor, login["code"]).status_code == 303
    return server.connect(ok(collect(server, login))["token"]["token"])


def replica(start_server, server, **changes):
    """Another process of the same registry, or the same one after a restart."""
    settings = {name: value for name, value in server.registry.settings if "oidc" in name}
    return start_server(**settings | {"public_url": server.registry.settings.public_url} | changes)
