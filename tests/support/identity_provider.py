"""An OpenID Connect provider on loopback, whose answers a test can spoil.

Authlib's authorization server checks clients, redirect URIs, codes and PKCE. The provider is at
`localhost` and the registry at 127.0.0.1, so to a browser they are different sites.
"""

import secrets
import threading
import time
from dataclasses import dataclass
from types import SimpleNamespace

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, ClientMixin
from authlib.oauth2.rfc7636 import CodeChallenge
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

_FORM = '<form method="post"><input name="sub" placeholder="sub"><button>Authorize</button></form>'


@dataclass
class Client(ClientMixin):
    id: str
    secret: str
    auth_method: str
    redirect_uri: str = ""

    def get_client_id(self):
        return self.id

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri == self.redirect_uri

    def check_client_secret(self, secret):
        return secret == self.secret

    def check_endpoint_auth_method(self, method, endpoint):
        return method == self.auth_method

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


class _Code(SimpleNamespace):
    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return self.scope


class _Grant(AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        self.server.codes[code] = _Code(**request.payload.data, code=code, user=request.user)

    def query_authorization_code(self, code, client):
        return self.server.codes.get(code)

    def delete_authorization_code(self, code):
        del self.server.codes[code.code]

    def authenticate_user(self, code):
        return code.user


class IdentityProvider:
    def __init__(self, port=0):
        app = flask.Flask(__name__)
        app.before_request(lambda: ("", 503) if self.is_down else None)
        app.get("/.well-known/openid-configuration")(self._describe)
        app.route("/authorize", methods=["GET", "POST"])(self._authorize)
        app.post("/token")(self._redeem)
        app.get("/keys")(self._list_keys)
        app.get("/userinfo")(self._describe_user)
        self.clients, self.users, self._holders = {}, {}, {}
        self._oauth = AuthorizationServer(app, self.clients.get, self._add_id_token)
        self._oauth.codes = {}
        self._oauth.register_grant(_Grant, [CodeChallenge()])
        self._server = make_server("127.0.0.1", port, app, threaded=True)
        self.url = f"http://localhost:{self._server.server_port}"
        self.key = RSAKey.generate_key(auto_kid=True)
        self.reset()

    def reset(self):
        self.is_down = False
        # Laid over the ID token's claims, where None removes one, and over two other replies.
        self.claims, self.metadata, self.user_info = {}, {}, {}
        # Another algorithm and key to sign with.
        self.signer = None
        self.scopes, self.id_tokens = [], []

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def add_client(self, auth_method="client_secret_basic"):
        client = Client(secrets.token_hex(8), secrets.token_urlsafe(32), auth_method)
        self.clients[client.id] = client
        return client

    def add(self, subject, *groups, **claims):
        usual = {"sub": subject, "email": f"{subject}@example.com", "groups": groups}
        self.users[subject] = usual | claims

    def rotate_keys(self):
        """Returns the key that was withdrawn."""
        withdrawn, self.key = self.key, RSAKey.generate_key(auto_kid=True)
        return withdrawn

    def _describe(self):
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "userinfo_endpoint": f"{self.url}/userinfo",
        } | self.metadata

    def _authorize(self):
        request = flask.request
        grant = self._oauth.get_consent_grant()
        assert request.args["code_challenge_method"] == "S256"
        self.scopes = request.args["scope"].split()
        if request.method == "GET":
            return _FORM
        user = self.users.get(request.form["sub"])
        return self._oauth.create_authorization_response(grant_user=user, grant=grant)

    def _redeem(self):
        return self._oauth.create_token_response()

    def _add_id_token(self, token, request):
        now = int(time.time())
        claims = {"iss": self.url, "aud": request.client.id, "iat": now, "exp": now + 300}
        claims |= request.user | {"nonce": request.authorization_code.nonce} | self.claims
        claims = {name: value for name, value in claims.items() if value is not None}
        algorithm, key = self.signer or ("RS256", self.key)
        header = {"alg": algorithm, "kid": self.key.kid}
        token["id_token"] = jwt.encode(header, claims, key, algorithms=[algorithm])
        self.id_tokens.append(token["id_token"])
        self._holders[token["access_token"]] = request.user

    def _list_keys(self):
        return KeySet([self.key]).as_dict(private=False)

    def _describe_user(self):
        return self._holders[flask.request.authorization.token] | self.user_info
