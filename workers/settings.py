"""The HOMEWARD_* environment variables. docs/operations.md explains each."""

import os
import re
from datetime import timedelta
from difflib import get_close_matches
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    HttpUrl,
    IPvAnyAddress,
    IPvAnyNetwork,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from homeward.errors import InputError, describe
from homeward.follow_through.timing import Deadlines
from homeward.lifecycle.reminders import ReminderPolicy
from homeward.lifecycle.replay_limits import ReplayLimits
from schemas.base import ANY_CASE
from schemas.escalation import EmailAddress, Security
from schemas.execution import WritePermissions

PlannerName = Literal["protocol", "claude", "local"]

_Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
_Seconds = Annotated[float, Field(ge=0.1, le=366 * 86_400)]
_Port = Annotated[int, Field(ge=0, le=65_535)]
# An origin goes into a content security policy, so it may have no wildcard, space or semicolon.
_ORIGIN = r"https?://[A-Za-z0-9.-]+(:\d+)?"
_NO_LAST_SLASH = AfterValidator(lambda url: url.rstrip("/"))
_Origin = Annotated[str, Field(pattern=rf"^{_ORIGIN}/?$"), _NO_LAST_SLASH]
_FhirBase = Annotated[str, Field(pattern=rf"^{_ORIGIN}(/[^\s?#]*)?$"), _NO_LAST_SLASH]
_Practitioner = Annotated[str, Field(pattern=r"^(\*|Practitioner(Role)?/[^\s/]+)$")]
_LOOPBACK = IPv4Address("127.0.0.1")
# A name or an IP address, with no scheme and no port. Left to Pydantic, compiling it takes 60 ms.
_HOST = re.compile(r"^([\w-]{1,63}\.)*[\w-]{1,63}\.?\Z|^([0-9A-Fa-f]*:){2,7}[0-9A-Fa-f]*\Z")
_NEEDS = {
    "fhir_client_id": "fhir_key_file",
    "fhir_key_file": "fhir_client_id",
    "launch_issuers": "launch_client_id",
    "launch_client_id": "launch_issuers",
    "webhook_url": "webhook_secret",
    "smtp_host": "email_from",
    "email_from": "email_to",
    "email_to": "smtp_host",
    "smtp_username": "smtp_password",
    "smtp_password": "smtp_username",
    "http_key_file": "http_cert_file",
    "mllp_key_file": "mllp_cert_file",
    "mllp_client_ca_file": "mllp_cert_file",
    "temporal_cert_file": "temporal_key_file",
    "temporal_key_file": "temporal_cert_file",
}


def _listed(value: object) -> object:
    return list(filter(None, map(str.strip, value.split(",")))) if isinstance(value, str) else value


def _is_webhook_secret(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"(whsec_)?[A-Za-z0-9+/]{32,}={0,2}", secret.get_secret_value()):
        raise ValueError("it must be 24 bytes or more in base64, as `openssl rand -base64 32` prints")
    return secret


def _keeps_secure_cookies(url: HttpUrl | None) -> bool:
    return url is not None and (url.scheme == "https" or url.host in ("localhost", "127.0.0.1", "[::1]"))


_COMMAS = BeforeValidator(_listed)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HOMEWARD_", env_ignore_empty=True, hide_input_in_errors=True, str_strip_whitespace=True
    )

    data_dir: _Folder = Field(default_factory=lambda: user_data_path("homeward"))
    min_free_mb: Annotated[int, Field(ge=0)] = 100
    servers_dir: _Folder | None = None
    database_url: SecretStr | None = None
    temporal_address: str | None = None
    temporal_namespace: str = "default"
    temporal_api_key: SecretStr | None = None
    temporal_tls: bool = False
    temporal_ca_file: FilePath | None = None
    temporal_cert_file: FilePath | None = None
    temporal_key_file: FilePath | None = None
    temporal_ui_url: HttpUrl | None = None
    task_queue: str = "homeward"
    chart_retention_days: Annotated[float, Field(ge=1, le=36_500)] = 90

    profile: str = "default"
    planner: Annotated[PlannerName, ANY_CASE] = "protocol"
    model: str | None = None
    claude_provider: Annotated[Literal["direct", "bedrock", "vertex"], ANY_CASE] = "direct"
    local_url: HttpUrl | None = None
    local_api_key: SecretStr | None = None
    local_max_tokens: Annotated[int, Field(ge=1)] = 6_000
    local_prompt: Annotated[Literal["full", "short", "checklist"], ANY_CASE] = "full"
    critic: Annotated[Literal["claude", "local"], ANY_CASE] | None = None
    critic_model: str | None = None
    note_reader: Annotated[Literal["claude", "local"], ANY_CASE] | None = None
    note_reader_model: str | None = None
    model_attempts: Annotated[int, Field(ge=1, le=100)] = 5
    model_concurrency: Annotated[int, Field(ge=1)] = 8
    model_calls_per_second: Annotated[float, Field(gt=0)] | None = None
    model_timeout_seconds: _Seconds = 600

    remind_seconds: _Seconds = 3_600
    escalate_seconds: _Seconds = 4 * 3_600
    sweep_seconds: _Seconds = 15
    heartbeat_seconds: Annotated[float, Field(ge=1, le=600)] = 15
    retry_seconds: Annotated[float, Field(ge=0.01, le=60)] = 1
    review_wait_seconds: _Seconds = 120

    replay_every_seconds: Annotated[int, Field(ge=1, le=366 * 86_400)] = 900
    replay_attempts: Annotated[int, Field(ge=1, le=20)] = 3
    replay_deadline_seconds: _Seconds = 86_400
    replay_buffer_size: Annotated[int, Field(ge=0)] = 500

    fhir_url: HttpUrl | None = None
    fhir_token: SecretStr | None = None
    fhir_client_id: str | None = None
    fhir_key_file: FilePath | None = None
    fhir_next_key_file: FilePath | None = None
    fhir_token_url: HttpUrl | None = None
    fhir_scopes: str | None = None
    fhir_concurrency: Annotated[int, Field(ge=1, le=100)] = 6
    fhir_timeout_seconds: _Seconds = 60
    debounce_seconds: _Seconds = 120

    write_back: bool = False
    note_type: str = Field(default="18842-5", pattern=r"^(\S+\|)?[^\s|]+$")
    webhook_url: HttpUrl | None = None
    webhook_secret: Annotated[SecretStr, AfterValidator(_is_webhook_secret)] | None = None
    board_look_hours: Annotated[float, Field(ge=0.25, le=168)] = 6
    follow_look_hours: Annotated[float, Field(ge=0.25, le=168)] = 12
    follow_hour_seconds: Annotated[float, Field(ge=0.001, le=3_600)] = 3_600

    smtp_host: str | None = Field(default=None, pattern=_HOST)
    smtp_port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    smtp_security: Annotated[Security, ANY_CASE] = "starttls"
    smtp_ca_file: FilePath | None = None
    smtp_username: str | None = None
    smtp_password: SecretStr | None = None
    email_from: EmailAddress | None = None
    email_to: Annotated[list[EmailAddress], NoDecode, _COMMAS] = []

    mllp_host: IPvAnyAddress = _LOOPBACK
    mllp_port: _Port = 2575
    mllp_cert_file: FilePath | None = None
    mllp_key_file: FilePath | None = None
    mllp_client_ca_file: FilePath | None = None
    mllp_networks: Annotated[list[IPvAnyNetwork], NoDecode, _COMMAS] = []
    mllp_senders: Annotated[list[str], NoDecode, _COMMAS] = []
    mllp_processing_ids: Annotated[list[str], NoDecode, _COMMAS] = []
    mllp_swap_errors: bool = False
    mllp_second_ack: bool = True

    http_host: IPvAnyAddress = _LOOPBACK
    http_port: _Port = 8000
    http_cert_file: FilePath | None = None
    http_key_file: FilePath | None = None
    http_requests_per_minute: Annotated[int, Field(ge=1)] = 6_000
    public_url: HttpUrl | None = None
    session_idle_seconds: _Seconds = 1_800
    contact: str | None = None

    oidc_issuer: str | None = Field(default=None, pattern=r"^https?://\S+$")
    oidc_audience: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str | None = None
    oidc_roles_claim: str | None = None
    oidc_units_claim: str | None = None
    oidc_integration_role: str = "integration"
    oidc_reviewer_role: str = "reviewer"
    oidc_operator_role: str = "operator"
    typed_reviewers: bool | None = None

    launch_issuers: Annotated[list[_FhirBase], NoDecode, _COMMAS] = []
    launch_client_id: str | None = None
    launch_client_secret: SecretStr | None = None
    launch_scopes: str = "launch openid fhirUser user/Practitioner.read"
    launch_frame_origins: Annotated[list[_Origin], NoDecode, _COMMAS] = []
    launch_reviewers: Annotated[list[_Practitioner], NoDecode, _COMMAS] = []
    launch_units: Annotated[list[str], NoDecode, _COMMAS] = []

    metrics_host: IPvAnyAddress = _LOOPBACK
    metrics_port: Annotated[int, Field(ge=1, le=65_535)] | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for given, needed in _NEEDS.items():
            if getattr(self, given) and not getattr(self, needed):
                raise ValueError(f"HOMEWARD_{given.upper()} needs HOMEWARD_{needed.upper()}")
        if self.oidc_issuer and not (self.oidc_audience or self.oidc_client_id):
            raise ValueError("HOMEWARD_OIDC_ISSUER needs HOMEWARD_OIDC_CLIENT_ID or HOMEWARD_OIDC_AUDIENCE")
        if self.oidc_client_id and not (self.oidc_issuer and self.public_url):
            raise ValueError("HOMEWARD_OIDC_CLIENT_ID needs HOMEWARD_OIDC_ISSUER and HOMEWARD_PUBLIC_URL")
        if self.launch_issuers and not _keeps_secure_cookies(self.public_url):
            raise ValueError("HOMEWARD_LAUNCH_ISSUERS needs a HOMEWARD_PUBLIC_URL with https")
        if self.fhir_token and self.fhir_client_id:
            raise ValueError("Set HOMEWARD_FHIR_TOKEN or HOMEWARD_FHIR_CLIENT_ID, and not both")
        if self.smtp_host and not self.public_url:
            raise ValueError("HOMEWARD_SMTP_HOST needs HOMEWARD_PUBLIC_URL, for the links in a message")
        if self.smtp_password and self.smtp_security == "none":
            raise ValueError("HOMEWARD_SMTP_PASSWORD is only sent over TLS: change HOMEWARD_SMTP_SECURITY")
        return self

    @property
    def can_tell_anyone(self) -> bool:
        return bool(self.smtp_host or self.webhook_url)

    @property
    def takes_typed_reviewers(self) -> bool:
        return not self.oidc_issuer if self.typed_reviewers is None else self.typed_reviewers

    @property
    def replay_limits(self) -> ReplayLimits:
        return ReplayLimits(
            self.replay_attempts, timedelta(seconds=self.replay_deadline_seconds), self.replay_buffer_size
        )

    @property
    def write_permissions(self) -> WritePermissions:
        return WritePermissions(
            write_back=self.write_back, note_type=self.note_type, webhook=bool(self.webhook_url)
        )

    @property
    def deadlines(self) -> Deadlines:
        return Deadlines(timedelta(seconds=self.follow_hour_seconds), self.follow_look_hours)

    @property
    def look_every(self) -> timedelta:
        return timedelta(hours=self.board_look_hours)

    @property
    def stale_after(self) -> timedelta:
        """Long enough that a look which is only waiting its turn does not count as missed."""
        return 2 * self.look_every

    @property
    def retry_wait(self) -> timedelta:
        return timedelta(seconds=self.retry_seconds)

    @property
    def console_url(self) -> str | None:
        return str(self.public_url).rstrip("/") if self.public_url else None

    @property
    def reminders(self) -> ReminderPolicy:
        return ReminderPolicy(
            timedelta(seconds=self.remind_seconds), timedelta(seconds=self.escalate_seconds)
        )


def misspelt_settings() -> dict[str, str]:
    """Variables that nearly name a setting, and the one that each may mean. Others may be the platform's."""
    known = [f"HOMEWARD_{name.upper()}" for name in Settings.model_fields]
    return {
        name: meant[0]
        for name in os.environ
        if name.upper().startswith("HOMEWARD_") and name.upper() not in known
        if (meant := get_close_matches(name.upper(), known, n=1, cutoff=0.9))
    }


def site_profile_name() -> str | None:
    """A `--profile` flag is for its command's own stays, and does not make a profile the site's."""
    return os.environ.get("HOMEWARD_PROFILE", "").strip() or None


def read_settings(**flags: str | int | None) -> Settings:
    """A flag that was given wins over its variable."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise InputError(f"{describe(error)}.") from None
        name = str(fault["loc"][0])
        place = f"--{name.replace('_', '-')}" if name in given else f"HOMEWARD_{name.upper()}"
        raise InputError(f"{place}: {fault['msg']}.") from None
