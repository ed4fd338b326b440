from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from skillyard._calls import Call, Flow, PageFlow, get, listing, operation, pages, segment, send
from skillyard.models import FailedJob, Health, IssuedToken, Namespace, RegistryStatus, Token


class NamespaceSettings(TypedDict, total=False):
    review: str | None
    trials: bool | None
    holdout: float | None
    review_notes: bool | None
    trial_min_principals: int | None
    trial_max_episodes: int | None
    trial_max_days: int | None
    episode_deadline_seconds: int | None
    episode_retention_days: int | None
    induce_online: bool | None
    share_verbatim: bool | None
    require_evals: bool | None
    curation: bool | None
    unused_days: int | None


class Access:
    @operation
    def whoami(self) -> Flow[Token]:
        return get(Token, "/v1/whoami")

    @operation
    def create_token(
        self,
        name: str,
        role: str,
        *,
        namespaces: Sequence[str] | None = None,
        expires_at: datetime | None = None,
        allow_existing_name: bool = True,
    ) -> Flow[IssuedToken]:
        """`name` is the principal: using it again is a rotation. A naive `expires_at` is UTC."""
        expiry = expires_at.isoformat() if expires_at else None
        fields = {"name": name, "role": role, "namespaces": namespaces, "expires_at": expiry}
        return send(
            IssuedToken,
            "POST",
            "/v1/tokens",
            **fields,
            allow_existing_name=None if allow_existing_name else False,
        )

    @listing
    def list_tokens(
        self, *, q: str | None = None, role: str | None = None, state: str | None = None
    ) -> PageFlow[Token]:
        """`q` is a part of the name. `state` is active, expired or revoked."""
        return pages(Token, "/v1/tokens", q=q, role=role, state=state)

    @operation
    def revoke_token(self, token_id: str, *, allow_last_admin: bool = True) -> Flow[None]:
        params = {"allow_last_admin": allow_last_admin}
        yield Call("DELETE", f"/v1/tokens/{segment(token_id)}", params)

    @operation
    def create_namespace(self, name: str, **settings: Unpack[NamespaceSettings]) -> Flow[Namespace]:
        return send(Namespace, "POST", "/v1/namespaces", name=name, **settings)

    @operation
    def update_namespace(self, name: str, **settings: Unpack[NamespaceSettings]) -> Flow[Namespace]:
        """A setting that is left out, or None, stays as it is."""
        return send(Namespace, "PATCH", f"/v1/namespaces/{segment(name)}", **settings)

    @operation
    def get_namespace(self, name: str) -> Flow[Namespace]:
        return get(Namespace, f"/v1/namespaces/{segment(name)}")

    @listing
    def list_namespaces(self) -> PageFlow[Namespace]:
        return pages(Namespace, "/v1/namespaces")

    @operation
    def get_status(self) -> Flow[RegistryStatus]:
        """For admins. `jobs_pending` is 0 when all background work has settled."""
        return get(RegistryStatus, "/v1/status")

    @listing
    def list_failed_jobs(self) -> PageFlow[FailedJob]:
        """Background jobs that have used up their attempts, newest first. For admins."""
        return pages(FailedJob, "/v1/jobs/failed")

    @operation
    def retry_job(self, job_id: int) -> Flow[None]:
        """Give a failed job one more attempt. For admins."""
        yield Call("POST", f"/v1/jobs/{job_id:d}/retry")

    @operation
    def check_alive(self) -> Flow[Health]:
        """Raises unless the server's process answers. Needs no token."""
        return get(Health, "/healthz")

    @operation
    def check_ready(self) -> Flow[Health]:
        """Raises unless the server and its database answer. Needs no token."""
        return get(Health, "/readyz")
