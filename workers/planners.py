"""Building the Planner that a request names. A key alone never sends a chart anywhere: a request must ask."""

import os
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from homeward.errors import InputError
from homeward.planner.brief import Planner
from homeward.planner.model import Model
from homeward.planner.modelled import ModelPlanner, Style, style_named
from homeward.planner.protocol import ProtocolPlanner
from schemas.draft import Author
from schemas.workflow import NoteReader
from workers.demo.scripted import ScriptedPlanner
from workers.settings import Settings

if TYPE_CHECKING:
    from homeward.planner.claude import Client

DEFAULT_MODEL = "claude-sonnet-5-6"
_WITH_A_MODEL = ("claude", "local")


class Planners:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def chosen(self) -> Planner:
        """The one that the settings name. Raises InputError if it cannot work."""
        return self.build(Author(planner=self._settings.planner, model=self._settings.model))

    def build(self, author: Author) -> Planner:
        if author.planner in _WITH_A_MODEL:
            return ModelPlanner(author.planner, self.model(author.planner, author.model), self._style(author))
        return ScriptedPlanner() if author.planner == ScriptedPlanner.author.planner else ProtocolPlanner()

    def model(self, planner: str, name: str | None) -> Model:
        return self._claude(name) if planner == "claude" else self._local(name)

    def critic(self) -> Model:
        settings = self._settings
        assert settings.critic
        planners_own = settings.model if settings.critic == settings.planner else None
        return self.model(settings.critic, settings.critic_model or planners_own)

    def note_reader(self) -> NoteReader | None:
        """Only its own setting sends notes to a model. Raises InputError if that model cannot work."""
        settings = self._settings
        if settings.note_reader is None:
            return None
        planners_own = settings.model if settings.note_reader == settings.planner else None
        model = self.model(settings.note_reader, settings.note_reader_model or planners_own)
        return NoteReader(settings.note_reader, model.name, self.queue_for(settings.note_reader))

    def queue_for(self, planner: str) -> str:
        """Each kind of model has its own queue, so that one rate limit holds across all workers."""
        return self._settings.task_queue + (f"-{planner}" if planner in _WITH_A_MODEL else "")

    @property
    def reachable(self) -> list[str]:
        """The planners with a model that this process is set up to call."""
        set_up = {"claude": self._can_reach_claude, "local": self._settings.local_url}
        return [planner for planner in _WITH_A_MODEL if set_up[planner]]

    def _style(self, author: Author) -> Style:
        """The one that the request named, even if this worker has a later version of its prompt."""
        if author.planner != "local":
            return "full"
        return style_named(author.prompt_version or self._settings.local_prompt)

    def _local(self, name: str | None) -> Model:
        from homeward.planner.local import LocalModel

        settings = self._settings
        if not (settings.local_url and name):
            raise InputError(
                "The local planner needs HOMEWARD_LOCAL_URL, such as http://127.0.0.1:8080/v1, "
                "and HOMEWARD_MODEL, the model's name on that server."
            )
        key = settings.local_api_key.get_secret_value() if settings.local_api_key else None
        return LocalModel(
            str(settings.local_url), name, settings.local_max_tokens, settings.model_timeout_seconds, key
        )

    def _claude(self, model: str | None) -> Model:
        from homeward.planner.claude import Claude  # The SDK takes a second to import.

        if model is None and self._settings.claude_provider != "direct":
            raise InputError(
                f"Set HOMEWARD_MODEL to the model's id on {self._settings.claude_provider.title()}."
            )
        return Claude(self._client, model or DEFAULT_MODEL)

    @property
    def _can_reach_claude(self) -> bool:
        has_key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
        return bool(has_key) or self._settings.claude_provider != "direct"

    @cached_property
    def _client(self) -> "Client":
        import anthropic

        provider = self._settings.claude_provider
        if not self._can_reach_claude:
            raise InputError(
                "The claude planner needs ANTHROPIC_API_KEY, or HOMEWARD_CLAUDE_PROVIDER=bedrock or vertex."
            )
        if provider != "direct" and not find_spec({"bedrock": "botocore", "vertex": "google.auth"}[provider]):
            raise InputError(
                f'Install Homeward with its extra for this provider: pip install ".[{provider}]".'
            )
        clients: dict[str, type[Client]] = {
            "direct": anthropic.AsyncAnthropic,
            "bedrock": anthropic.AsyncAnthropicBedrock,
            "vertex": anthropic.AsyncAnthropicVertex,
        }
        try:
            # Temporal owns retries.
            return clients[provider](max_retries=0, timeout=self._settings.model_timeout_seconds)
        except (ValueError, anthropic.AnthropicError) as error:
            raise InputError(f"The {provider} client is not set up: {error}") from None
