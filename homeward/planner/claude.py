"""Claude through the anthropic SDK: directly, on Bedrock or on Vertex."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import anthropic
from anthropic.types import Message, TextBlockParam
from pydantic import BaseModel

from homeward.planner.model import ModelBusyError, Question, Reply
from schemas.draft import Usage

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

LONGEST_RETRY_AFTER_SECONDS = 300

_DECLINED = {
    "refusal": "The model refused to answer.",
    "model_context_window_exceeded": "The chart is too long for the model's context window.",
}
# The server's own message is never passed on: it may quote the request.
_REJECTED = {
    400: "check HOMEWARD_MODEL and the account's credit",
    401: "check the API key",
    402: "check the account's billing",
    403: "the key may not use this model",
    404: "check HOMEWARD_MODEL and the base URL",
    413: "the chart is too long",
}


@dataclass(frozen=True)
class Claude:
    client: Client
    name: str

    async def reply(self, question: Question, shape: type[BaseModel]) -> Reply:
        first, *rest = question.parts
        content = [_cached(first), *(TextBlockParam(type="text", text=part) for part in rest)]
        try:
            message = await self.client.messages.create(
                model=self.name,
                max_tokens=question.max_tokens,
                system=[_cached(question.instructions)],
                messages=[{"role": "user", "content": content}],
                output_config={
                    "format": {"type": "json_schema", "schema": anthropic.transform_schema(shape)}
                },
            )
            return _read(message)
        except anthropic.APIStatusError as error:
            return _rejected(error.status_code, error.response.headers)
        except anthropic.APITimeoutError:
            raise ModelBusyError("the call timed out") from None
        except anthropic.APIConnectionError:
            raise ModelBusyError("no connection") from None
        except (anthropic.APIResponseValidationError, AttributeError, TypeError, ValueError):
            # The SDK hands back whatever came with status 200, a proxy's error page included.
            raise ModelBusyError("the answer was not from the Messages API") from None


def _cached(text: str) -> TextBlockParam:
    return TextBlockParam(type="text", text=text, cache_control={"type": "ephemeral"})


def _read(message: Message) -> Reply:
    """Only a turn that ended is an answer. No tool is offered, so any other stop is malformed output."""
    finished = message.stop_reason in ("end_turn", "stop_sequence")
    return Reply(
        text="".join(block.text for block in message.content if block.type == "text") if finished else "",
        usage=Usage(
            calls=1,
            input_tokens=message.usage.input_tokens,
            output_tokens=message.usage.output_tokens,
            cache_read_tokens=message.usage.cache_read_input_tokens or 0,
            cache_write_tokens=message.usage.cache_creation_input_tokens or 0,
        ),
        cut_short=message.stop_reason == "max_tokens",
        declined=_DECLINED.get(message.stop_reason or ""),
    )


def _rejected(status: int, headers: Mapping[str, str]) -> Reply:
    if status in (408, 409, 429) or status >= 500:
        cause = {429: "rate limited", 529: "overloaded"}.get(status, "a passing fault")
        raise ModelBusyError(
            f"HTTP {status}, {cause}", _retry_after(headers.get("retry-after", ""))
        ) from None
    advice = _REJECTED.get(status, "check the planner's settings")
    return Reply(
        Usage(calls=1), declined=f"The model's API rejected the request with HTTP {status}: {advice}."
    )


def _retry_after(header: str) -> float | None:
    """RFC 9110 allows a number of seconds or a date."""
    try:
        is_number = header.replace(".", "", 1).isdecimal()
        seconds = (
            float(header)
            if is_number
            else (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        )
    except (TypeError, ValueError):
        return None
    return min(seconds, LONGEST_RETRY_AFTER_SECONDS) if seconds > 0 else None
