"""The hospital's side of the API and of the HL7 listener. It sends again until it is answered."""

import asyncio
import random
import secrets
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2

from tests.adt import adt, sending

# So that even a short drill sends each kind of request twice.
_SHARE_OF_ANSWERS_LOST = 0.15


@dataclass
class Client:
    """`resent` counts the requests that were sent again, by their cause."""

    http: httpx2.AsyncClient
    mllp_port: int
    chance: random.Random
    resent: Counter[str] = field(default_factory=Counter)

    async def tell(self, event: str, name: str) -> str:
        """Gives the control id, once the listener has accepted the message."""
        control_id = f"{event}-{name}"
        message = adt(event, name, control_id=control_id)
        while True:
            with suppress(OSError, EOFError):
                async with sending(self.mllp_port) as sender:
                    if await sender.send(message) == "AA" and not self._loses_the_answer():
                        return control_id
            await asyncio.sleep(1)

    async def get(self, path: str) -> Any:
        return await self._until_answered("GET", path)

    async def post(self, path: str, body: object) -> Any:
        sent = {"json": body, "headers": {"idempotency-key": secrets.token_hex(8)}}
        answer = await self._until_answered("POST", path, **sent)
        while self._loses_the_answer():
            answer = await self._until_answered("POST", path, **sent)
        return answer

    async def _until_answered(self, method: str, path: str, **sent: Any) -> Any:
        while True:
            try:
                answer = await self.http.request(method, f"/api/v1{path}", **sent)
            except httpx2.TransportError:
                self.resent["no answer"] += 1
            else:
                is_refused_review = answer.status_code == 409 and "review_id" in answer.json()
                if answer.is_success or is_refused_review:
                    return answer.json()
                assert answer.is_server_error or answer.status_code == 429, f"{path}: {answer.text}"
                self.resent[f"status {answer.status_code}"] += 1
            await asyncio.sleep(2)

    def _loses_the_answer(self) -> bool:
        is_lost = self.chance.random() < _SHARE_OF_ANSWERS_LOST
        self.resent["an answer that was thrown away"] += is_lost
        return is_lost
