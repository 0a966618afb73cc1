"""A model behind any server that speaks OpenAI's chat completions, such as llama.cpp, vLLM or Ollama."""

import ssl
from dataclasses import dataclass, field
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError

from homeward.planner.model import ModelBusyError, Question, Reply, refused
from schemas.base import Contract
from schemas.draft import Usage

# Left unbounded, a small model repeats itself until the token limit.
LONGEST_TEXT, MOST_ACTIONS, MOST_IN_A_LIST = 400, 80, 8

_ADVICE = {
    400: "check that the server enforces JSON schemas, and that its context holds the chart",
    401: "check HOMEWARD_LOCAL_API_KEY",
    404: "check HOMEWARD_MODEL, and HOMEWARD_LOCAL_URL, which usually ends in /v1",
}


class _Message(Contract):
    content: str | None = None
    refusal: str | None = None


class _Choice(Contract):
    message: _Message
    finish_reason: str | None = None


class _Tokens(Contract):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(Contract):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


@dataclass(frozen=True)
class LocalModel:
    url: str
    name: str
    max_tokens: int
    timeout_seconds: float
    api_key: str | None = field(default=None, repr=False)

    async def reply(self, question: Question, shape: type[BaseModel]) -> Reply:
        bounded = _bounded(shape.model_json_schema(), question.most_actions or MOST_ACTIONS)
        schema = {"name": shape.__name__, "schema": bounded}
        response = await self._post(
            {
                "model": self.name,
                "max_tokens": self.max_tokens,
                "messages": [
                    {"role": "system", "content": question.instructions},
                    {"role": "user", "content": "\n\n".join(question.parts)},
                ],
                "response_format": {"type": "json_schema", "json_schema": schema},
            }
        )
        if not response.is_success:
            return refused(response.status_code, response.headers, _ADVICE)
        try:
            return _read(_Completion.model_validate_json(response.content))
        except ValidationError:
            raise ModelBusyError("the answer was no chat completion") from None

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        """No proxy is used and no redirect followed: the chart goes to this server or nowhere."""
        headers = {"authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        try:
            async with httpx2.AsyncClient(
                timeout=self.timeout_seconds, trust_env=False, verify=ssl.create_default_context()
            ) as client:
                return await client.post(
                    f"{self.url.rstrip('/')}/chat/completions", json=body, headers=headers
                )
        except httpx2.TimeoutException:
            raise ModelBusyError("the call timed out") from None
        except httpx2.HTTPError:
            raise ModelBusyError("no connection") from None


def _read(completion: _Completion) -> Reply:
    choice, tokens = completion.choices[0], completion.usage or _Tokens()
    declined = choice.message.refusal or choice.finish_reason == "content_filter"
    return Reply(
        Usage(calls=1, input_tokens=tokens.prompt_tokens, output_tokens=tokens.completion_tokens),
        text=choice.message.content or "",
        cut_short=choice.finish_reason == "length",
        declined="The model refused to answer." if declined else None,
    )


def _bounded(schema: Any, most_actions: int) -> Any:
    """The schema as a grammar can enforce it. A grammar cannot bound a fraction, but it can list some."""
    if isinstance(schema, list):
        return [_bounded(each, most_actions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "number" and (schema.get("minimum"), schema.get("maximum")) == (0, 1):
        return {"type": "number", "enum": [step / 20 for step in range(21)]}
    bounded = {key: _bounded(value, most_actions) for key, value in schema.items()}
    if "maxLength" in schema:
        bounded["maxLength"] = min(schema["maxLength"], LONGEST_TEXT)
    if "maxItems" in schema:
        bounded["maxItems"] = MOST_IN_A_LIST if schema["items"].get("type") == "string" else most_actions
    return bounded | ({"additionalProperties": False} if schema.get("type") == "object" else {})
