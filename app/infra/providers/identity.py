"""What goes to the sign-in provider and what comes back, apart from its slow-loading client."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Challenge:
    """What ties the provider's answer to the browser that asked."""

    state: str
    nonce: str
    code_verifier: str = field(repr=False)


@dataclass(frozen=True)
class Identity:
    issuer: str
    subject: str
    email: str | None
    username: str | None
    full_name: str | None
    groups: list[str]
