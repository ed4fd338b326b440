"""The company's OpenID Connect provider: where to send a browser, and who came back."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import httpx2
from authlib.integrations.base_client import OAuthError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import AfterValidator, BaseModel

from app.errors import Forbidden, Unavailable
from app.infra.providers.identity import Challenge, Identity
from app.settings import Settings, is_private_channel
from app.text import clean_text, quoted

_TIMEOUT_SECONDS = 5
# Each waiting call holds one of the server's 40 threads, which requests with tokens need too.
_MAX_WAITING_CALLS = 24
# Short, so that a browser is seldom sent to a provider that has gone down.
_METADATA_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60
_SCOPES = ("openid", "profile", "email")
_AUTH_METHODS = ("client_secret_basic", "client_secret_post")
# A shared-secret algorithm would let anyone who knows the client secret sign as the provider.
_SIGNATURES = JWSRegistry(
    algorithms=[
        *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
        *("EdDSA", "Ed25519"),
    ],
    strict_check_header=False,
)


def _check_endpoint(url: str) -> str:
    if not is_private_channel(url):
        raise ValueError("not HTTPS")
    return url


_Endpoint = Annotated[str, AfterValidator(_check_endpoint)]


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: _Endpoint
    token_endpoint: _Endpoint
    jwks_uri: _Endpoint
    userinfo_endpoint: _Endpoint | None = None
    scopes_supported: list[str] | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None


class Provider:
    """It makes no call until someone signs in. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer and settings.oidc_client_id and settings.oidc_client_secret
        self._issuer = settings.oidc_issuer.rstrip("/")
        self._client_id = settings.oidc_client_id
        self._client_secret = settings.oidc_client_secret
        self._groups_claim = settings.oidc_groups_claim
        self._tls = httpx2.create_ssl_context()  # Too slow to load for each call.
        self._places = threading.BoundedSemaphore(_MAX_WAITING_CALLS)
        self._discovered: tuple[float, _Metadata] | None = None

    def authorization_url(self, challenge: Challenge, redirect_uri: str) -> str:
        with self._client(redirect_uri) as client:
            metadata = self._metadata(client)
            # Okta and Dex send groups only for a scope of that name. Google and Entra refuse it.
            extra = [self._groups_claim] * (self._groups_claim in (metadata.scopes_supported or []))
            url, _ = client.create_authorization_url(
                metadata.authorization_endpoint,
                state=challenge.state,
                code_verifier=challenge.code_verifier,
                nonce=challenge.nonce,
                scope=" ".join(dict.fromkeys([*_SCOPES, *extra])),
            )
        return url

    def identify(self, code: str, challenge: Challenge, redirect_uri: str) -> Identity:
        with self._client(redirect_uri) as client:
            metadata = self._metadata(client)
            tokens = _redeem(client, metadata, code, challenge)
            # The keys are read for every code that the provider accepts, and only then. So a new
            # key works at once, a withdrawn one never does, and a stranger causes no reading.
            keys = _get(client, metadata.jwks_uri)
            claims = self._verified(tokens, keys, metadata, challenge)
            self._refuse_overage(claims)
            if _groups_in(claims, self._groups_claim) is None and metadata.userinfo_endpoint:
                claims = _user_info(client, metadata.userinfo_endpoint, claims["sub"]) | claims
        if str(claims.get("email_verified")).lower() == "false":
            claims.pop("email", None)
        return Identity(
            issuer=self._issuer,
            subject=claims["sub"],
            email=_label(claims.get("email")),
            username=_label(claims.get("preferred_username")),
            full_name=_label(claims.get("name")),
            groups=_groups_in(claims, self._groups_claim) or [],
        )

    @contextmanager
    def _client(self, redirect_uri: str) -> Iterator[OAuth2Client]:
        if not self._places.acquire(blocking=False):
            raise _unavailable("too many sign-ins are waiting for it")
        try:
            with OAuth2Client(
                self._client_id,
                self._client_secret.get_secret_value(),
                redirect_uri=redirect_uri,
                code_challenge_method="S256",
                leeway=0,
                timeout=_TIMEOUT_SECONDS,
                verify=self._tls,
            ) as client:
                yield client
        # These errors' own messages may quote a reply, and a reply may hold tokens.
        except httpx2.HTTPStatusError as error:
            cause = f"{error.request.url.path} answered {error.response.status_code}"
            raise _unavailable(cause) from None
        except httpx2.HTTPError as error:
            raise _unavailable(f"it cannot be reached: {type(error).__name__}") from None
        except (ValueError, OAuthError):
            raise _unavailable("its reply is not OpenID Connect over HTTPS") from None
        finally:
            self._places.release()

    def _metadata(self, client: OAuth2Client) -> _Metadata:
        if self._discovered and time.monotonic() < self._discovered[0]:
            return self._discovered[1]
        document = _get(client, f"{self._issuer}/.well-known/openid-configuration")
        metadata = _Metadata.model_validate(document)
        if metadata.issuer.rstrip("/") != self._issuer:
            raise _unavailable(
                f"it calls itself {quoted(metadata.issuer, 200)}, which is not "
                "SKILLYARD_OIDC_ISSUER"
            )
        self._discovered = time.monotonic() + _METADATA_SECONDS, metadata
        return metadata

    def _verified(
        self, tokens: dict[str, Any], keys: Any, metadata: _Metadata, challenge: Challenge
    ) -> dict[str, Any]:
        try:
            key_set = KeySet.import_key_set(keys)
            token = jwt.decode(tokens["id_token"], key_set, registry=_SIGNATURES)
            claims = CodeIDToken(
                token.claims,
                token.header,
                options={
                    "iss": {"essential": True, "value": metadata.issuer},
                    "sub": {"essential": True},
                    "aud": {"essential": True, "value": self._client_id},
                },
                params={"nonce": challenge.nonce, "client_id": self._client_id},
            )
            claims.validate(leeway=_CLOCK_SKEW_SECONDS)
        except JoseError as error:
            raise _untrusted(quoted(str(error).strip(": "))) from None
        except (KeyError, TypeError, ValueError):
            raise _untrusted("the ID token or the keys are missing or malformed") from None
        # Cleaning a subject could make two people one, so an odd one is refused instead.
        if len(claims["sub"]) > 255 or not claims["sub"].isprintable():
            raise _untrusted("its subject is malformed")
        return dict(claims)

    def _refuse_overage(self, claims: dict[str, Any]) -> None:
        """Entra sends a pointer in place of over 200 groups, which is not the same as none."""
        elsewhere = claims.get("_claim_names")
        if isinstance(elsewhere, dict) and self._groups_claim in elsewhere:
            raise Forbidden(
                "too_many_groups",
                "You are in more groups than the provider will list. Ask its admin to send only "
                "the groups that are assigned to Skillyard.",
            )


def _get(client: OAuth2Client, url: str) -> Any:
    return client.request("GET", url, withhold_token=True).raise_for_status().json()


def _redeem(
    client: OAuth2Client, metadata: _Metadata, code: str, challenge: Challenge
) -> dict[str, Any]:
    # A provider lists the methods that it knows, but may allow this client only one of them.
    known = metadata.token_endpoint_auth_methods_supported or _AUTH_METHODS
    refusal = "invalid_client"
    for method in (method for method in _AUTH_METHODS if method in known):
        try:
            return client.fetch_token(
                metadata.token_endpoint,
                grant_type="authorization_code",
                auth=client.client_auth(method),
                code=code,
                code_verifier=challenge.code_verifier,
            )
        except OAuthError as error:
            refusal = str(error.error)
        if refusal not in ("invalid_client", "unauthorized_client"):
            raise Forbidden(
                "code_refused",
                f"The provider refused this sign-in's code ({quoted(refusal)}). Sign in again.",
            )
    raise _unavailable("it refuses SKILLYARD_OIDC_CLIENT_ID or SKILLYARD_OIDC_CLIENT_SECRET")


def _user_info(client: OAuth2Client, url: str, subject: str) -> dict[str, Any]:
    info = client.get(url).raise_for_status().json()
    if not isinstance(info, dict) or info.get("sub") != subject:
        raise _untrusted("its user info is about someone else")
    return info


def _groups_in(claims: dict[str, Any], name: str) -> list[str] | None:
    """None if the claim is absent. A name with dots may be a path, as in `realm_access.roles`."""
    # Some providers let anyone type any address, so only a verified one may stand for a group.
    if name == "email" and str(claims.get("email_verified")).lower() != "true":
        return None
    value: Any = claims
    for key in [name] if name in claims else name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if value is None:
        return None
    listed = value if isinstance(value, list | dict) else [value]
    return sorted({one for one in listed if isinstance(one, str) and one == clean_text(one)})


def _label(value: object) -> str | None:
    """One short line, without characters that hide or reorder text."""
    words = value.split() if isinstance(value, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))[:200].strip() or None


def _unavailable(cause: str) -> Unavailable:
    return Unavailable(
        "provider_unavailable",
        f"The sign-in provider is not available ({cause}). Try again later, or use a token.",
    )


def _untrusted(cause: str) -> Forbidden:
    return Forbidden(
        "invalid_id_token",
        f"The provider's answer cannot be trusted ({cause}). If it happens again, tell an admin.",
    )
