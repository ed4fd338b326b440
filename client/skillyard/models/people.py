from datetime import datetime

from pydantic import Field

from skillyard.models.access import IssuedToken, Token
from skillyard.models.base import Model


class Person(Model):
    name: str
    issuer: str
    subject: str
    full_name: str | None = None
    email: str | None = None
    groups: list[str] = []
    role: str | None = None
    namespaces: list[str] | None = None
    logins: list[Token] = []
    issued_tokens: list[Token] = []
    signed_in_at: datetime | None = None
    disabled_at: datetime | None = None


class DisabledPerson(Person):
    revoked_tokens: list[Token] = []


class StartedLogin(Model):
    url: str
    code: str
    secret: str = Field(repr=False)
    expires_at: datetime


class LoginResult(Model):
    token: IssuedToken | None = None
