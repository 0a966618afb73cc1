"""Sending notices to the care team, signed as https://www.standardwebhooks.com specifies."""

import asyncio
import json
import ssl
from datetime import UTC, datetime

import httpx2
import structlog
from standardwebhooks import Webhook

from homeward.store import notices
from homeward.store.database import Pool
from homeward.store.notices import TeamNotice
from workers.settings import Settings

_SECONDS = 15
_AT_ONCE = 10

log = structlog.get_logger("homeward")


async def send_notices(pool: Pool, settings: Settings) -> None:
    """A notice may arrive twice, under the same id."""
    while due := await notices.claim(pool, _AT_ONCE):
        async with httpx2.AsyncClient(timeout=_SECONDS, verify=ssl.create_default_context()) as http:
            await asyncio.gather(*(_send(http, pool, settings, notice) for notice in due))


async def _send(http: httpx2.AsyncClient, pool: Pool, settings: Settings, notice: TeamNotice) -> None:
    assert settings.webhook_secret
    now, body = datetime.now(UTC), _body(notice, settings)
    headers = {
        "content-type": "application/json",
        "webhook-id": notice.notice_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.webhook_secret.get_secret_value()).sign(
            notice.notice_id, now, body
        ),
    }
    try:
        async with (
            asyncio.timeout(_SECONDS),
            http.stream("POST", str(settings.webhook_url), content=body, headers=headers) as response,
        ):
            response.raise_for_status()
    except (httpx2.HTTPError, TimeoutError) as error:
        given_up = notice.tries == notices.MOST_TRIES
        log.warning("a notice was not delivered", error=type(error).__name__, given_up=given_up)
    else:
        await notices.mark_sent(pool, notice.notice_id)


def _body(notice: TeamNotice, settings: Settings) -> str:
    """Only our own ids. What an item is, and why a plan closed, are patient data."""
    data = notice.model_dump(include={"stay_id", "version", "item_id"}, exclude_none=True)
    if settings.public_url:
        data["url"] = f"{str(settings.public_url).rstrip('/')}/stays/{notice.stay_id}"
    return json.dumps({"type": notice.kind, "timestamp": notice.created_at.isoformat(), "data": data})
