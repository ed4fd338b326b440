"""Configuration, read from `SKILLYARD_*` environment variables."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, AnyHttpUrl, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import SetupError

KIB = 1024
MIB = 1024 * KIB
MIN_CHAT_INPUT_TOKENS = 1500


def _user_dir(variable: str, fallback: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / fallback) / "skillyard"


def _default_data_dir() -> Path:
    # Postgres never runs as root, and no other user can reach root's home.
    if os.geteuid() == 0:
        return Path("/var/lib/skillyard")
    return _user_dir("XDG_DATA_HOME", ".local/share")


def _default_cache_dir() -> Path:
    if os.geteuid() == 0:
        return Path("/var/cache/skillyard")
    return _user_dir("XDG_CACHE_HOME", ".cache")


def _check_base_url(url: str) -> str:
    # A base URL gets paths appended, so it may have no query. It is stored and shown, so it may
    # have no credentials.
    if re.fullmatch(r"https?://[^\s/\\@?#]+(/[^\s/?#]+)*/*", url):
        with suppress(ValidationError):
            AnyHttpUrl(url)
            return url
    raise ValueError(
        "it must be an http or https URL, such as https://example.com/path, with no "
        "credentials, query or fragment"
    )


def _check_endpoint_url(url: str) -> str:
    # Azure needs this one query. Any other could hold a key.
    _check_base_url(re.sub(r"\?api-version=[\w.-]+\Z", "", url))
    return url


def is_private_channel(url: str) -> bool:
    """Whether what is sent there is hidden from the network."""
    parts = urlsplit(url)
    is_loopback = re.fullmatch(r"localhost|::1|127(\.\d+){3}", parts.hostname or "")
    return parts.scheme == "https" or (parts.scheme == "http" and bool(is_loopback))


BaseUrl = Annotated[str, AfterValidator(_check_base_url)]
EndpointUrl = Annotated[str, AfterValidator(_check_endpoint_url)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SKILLYARD_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=_default_data_dir)
    cache_dir: Path = Field(default_factory=_default_cache_dir)
    database_url: SecretStr | None = None
    database_replica_url: SecretStr | None = None
    database_pool_size: PositiveInt = 10
    database_timeout_seconds: Annotated[int, Field(ge=2)] = 3
    admin_token: Annotated[SecretStr, Field(min_length=32)] | None = None
    public_url: BaseUrl | None = None
    metrics_token: Annotated[SecretStr, Field(min_length=16)] | None = None
    # By default text on a terminal, and JSON elsewhere.
    log_format: Literal["text", "json"] | None = None
    log_level: Literal["info", "warning", "error"] = "info"

    oidc_issuer: BaseUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    # `app.access.people.groups` reads it.
    oidc_groups: str = ""
    oidc_groups_claim: str = "groups"
    oidc_login_days: Annotated[int, Field(ge=1, le=365)] = 7

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    embedding_file: str | None = None
    embedding_threads: PositiveInt | None = None
    embedding_url: EndpointUrl | None = None
    embedding_api_key: SecretStr | None = None
    embedding_timeout_seconds: Annotated[float, Field(gt=0)] = 5
    embedding_query_prefix: str = ""
    embedding_document_prefix: str = ""

    chat_url: EndpointUrl | None = None
    # An endpoint that serves only one model accepts any name.
    chat_model: str = "default"
    chat_api_key: SecretStr | None = None
    chat_timeout_seconds: Annotated[float, Field(gt=0)] = 120
    chat_input_tokens: Annotated[int, Field(ge=MIN_CHAT_INPUT_TOKENS)] = 16_000
    chat_output_tokens: PositiveInt = 4000
    # What all online inductions together may use. At 0 they never ask the model.
    chat_online_tokens_per_day: Annotated[int, Field(ge=0)] = 0

    sandbox_enabled: bool = True
    sandbox_concurrency: PositiveInt = 1
    sandbox_seconds: Annotated[float, Field(gt=0, le=3600)] = 60
    sandbox_memory_bytes: PositiveInt = 512 * MIB
    sandbox_processes: PositiveInt = 64
    sandbox_disk_bytes: PositiveInt = 128 * MIB
    sandbox_output_bytes: PositiveInt = MIB
    sandbox_packages_dir: Path | None = None

    max_scored_tasks: Annotated[int, Field(ge=10)] = 20_000
    max_preview_texts: PositiveInt = 10_000
    max_skill_md_bytes: PositiveInt = MIB
    max_skill_bytes: PositiveInt = 50 * MIB
    max_skill_files: PositiveInt = 2000
    max_text_bytes: PositiveInt = 64 * KIB
    max_episode_bytes: PositiveInt = 256 * MIB
    max_episode_steps: PositiveInt = 50_000
    max_episode_part_bytes: PositiveInt = 16 * MIB
    max_trace_bytes: PositiveInt = 64 * MIB
    max_observation_bytes: PositiveInt = MIB
    max_request_bytes: PositiveInt = 4 * MIB
    max_requests_per_minute: Annotated[int, Field(ge=0)] = 30_000
    max_requests_in_flight: PositiveInt = 128
    max_json_values: PositiveInt = 500_000
    max_nesting: Annotated[int, Field(ge=8, le=200)] = 64


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        variable = f"SKILLYARD_{str(first['loc'][0]).upper()}"
        cause = first["msg"].removeprefix("Value error, ")
        raise SetupError(f"{variable} is not valid: {cause}. Change or unset it.") from None
