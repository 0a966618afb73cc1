"""The HOMEWARD_* environment variables. docs/operations.md explains each."""

from datetime import timedelta
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, HttpUrl, IPvAnyAddress, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from homeward.errors import InputError
from homeward.review import Patience
from homeward.store.buffer import Bounds
from schemas.base import ANY_CASE

PlannerName = Literal["protocol", "claude", "local"]

_Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
_Seconds = Annotated[float, Field(ge=0.1, le=366 * 86_400)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HOMEWARD_", env_ignore_empty=True, hide_input_in_errors=True, str_strip_whitespace=True
    )

    data_dir: _Folder = Field(default_factory=lambda: user_data_path("homeward"))
    servers_dir: _Folder | None = None
    database_url: SecretStr | None = None
    temporal_address: str | None = None
    temporal_namespace: str = "default"
    temporal_api_key: SecretStr | None = None
    temporal_tls: bool = False
    task_queue: str = "homeward"

    profile: str = "default"
    planner: Annotated[PlannerName, ANY_CASE] = "protocol"
    model: str | None = None
    claude_provider: Annotated[Literal["direct", "bedrock", "vertex"], ANY_CASE] = "direct"
    local_url: HttpUrl | None = None
    local_api_key: SecretStr | None = None
    local_max_tokens: Annotated[int, Field(ge=1)] = 6_000
    local_prompt: Annotated[Literal["full", "short", "checklist"], ANY_CASE] = "full"
    model_attempts: Annotated[int, Field(ge=1, le=100)] = 5
    model_concurrency: Annotated[int, Field(ge=1)] = 8
    model_calls_per_second: Annotated[float, Field(gt=0)] | None = None
    model_timeout_seconds: _Seconds = 600

    remind_seconds: _Seconds = 3_600
    escalate_seconds: _Seconds = 4 * 3_600
    sweep_seconds: _Seconds = 15
    review_wait_seconds: _Seconds = 120

    replay_every_seconds: Annotated[int, Field(ge=1, le=366 * 86_400)] = 900
    replay_attempts: Annotated[int, Field(ge=1, le=20)] = 3
    replay_deadline_seconds: _Seconds = 86_400
    replay_buffer_size: Annotated[int, Field(ge=0)] = 500

    metrics_host: IPvAnyAddress = IPv4Address("127.0.0.1")
    metrics_port: Annotated[int, Field(ge=1, le=65_535)] | None = None

    @property
    def replay_bounds(self) -> Bounds:
        return Bounds(
            self.replay_attempts, timedelta(seconds=self.replay_deadline_seconds), self.replay_buffer_size
        )

    @property
    def patience(self) -> Patience:
        return Patience(timedelta(seconds=self.remind_seconds), timedelta(seconds=self.escalate_seconds))


def read_settings(**flags: str | None) -> Settings:
    """A flag that was given wins over its variable."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**given)  # type: ignore[arg-type]
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise InputError(
            f"{f'--{name}' if name in given else f'HOMEWARD_{name.upper()}'}: {fault['msg']}."
        ) from None
