"""The interface engine, the reviewers and the nurses, who take each stay through its story."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from benchmarks.drill.client import Client
from benchmarks.drill.facts import Acts
from benchmarks.drill.outside import PLAN
from benchmarks.drill.stories import IN_A_CALL, IN_AN_AMENDMENT, IN_AN_ANSWER, Story
from homeward.chart.references import Json
from homeward.store.database import UNAVAILABLE, Db

# Short, so that a busy site answers "pending" too, and the receipt must be asked for.
_REVIEW_WAIT_SECONDS = 3
_AMENDMENTS = (
    {"kind": "allergy", "substance": f"{IN_AN_AMENDMENT} feathers"},
    {"kind": "weight", "kilograms": 71},
)
# Not a refusal, since a review that is refused for ever is no progress.
_REQUESTS_DONE = "SELECT count(*) FROM inbox WHERE outcome -> 'accepted' = 'true'"
_AT_REST = """SELECT DISTINCT ON (encounter_id) encounter_id, stay_id, version,
        (SELECT min(item_id) FROM items WHERE stay_id = stays.stay_id AND kind = 'call') AS call_id
    FROM stays WHERE encounter_id = ANY($1) AND lane IS NOT NULL
    AND stay_id NOT IN (SELECT stay_id FROM inbox WHERE kind != 'look' AND outcome IS NULL)"""


@dataclass
class Day:
    """`receipts` counts how the signers learned that their signatures took."""

    client: Client
    db: Db
    acknowledged: Acts = field(default_factory=Acts)
    receipts: Counter[str] = field(default_factory=Counter)
    finished: int = 0
    requests_done: int = 0
    _awaited: dict[str, asyncio.Future[Json]] = field(default_factory=dict)

    async def live(self, story: Story) -> None:
        if story.is_announced:
            await self._tell("A01", story)
        await self._tell("A03", story)
        while not (await self._at_rest(story))["version"]:  # The model failed every time.
            await self._review(story, lambda _: {"decision": "edit", "plan": PLAN})
        if story.is_amended:
            await self._amend(story)
        if story.is_answered:
            await self._answer(story)
        if story.ending == "cancelled":
            await self._tell("A13", story)
        if story.ending == "signed":
            await self._sign(story)
        if story.is_called:
            await self._call(story)
        self.finished += 1

    async def watch(self) -> None:
        """One query for all the stays. Asking the API about each would load it more than the work does."""
        while True:
            await asyncio.sleep(0.5)
            with suppress(*UNAVAILABLE):
                self.requests_done = await self.db.fetchval(_REQUESTS_DONE)
                for stay in await self.db.fetch(_AT_REST, list(self._awaited)):
                    self._awaited.pop(stay["encounter_id"]).set_result(dict(stay))

    async def _at_rest(self, story: Story) -> Json:
        return await self._awaited.setdefault(story.encounter_id, asyncio.Future())

    async def _tell(self, event: str, story: Story) -> None:
        self.acknowledged.events.append(await self.client.tell(event, story.name))

    async def _amend(self, story: Story) -> None:
        stay_id = (await self._at_rest(story))["stay_id"]
        for amendment in _AMENDMENTS:
            stored = await self.client.post(f"/stays/{stay_id}/amendments?wait=0", amendment)
            self.acknowledged.amendments.append(f"{stay_id} {stored['number']} {stored['words']}")

    async def _answer(self, story: Story) -> None:
        text = f"Approved by {IN_AN_ANSWER} today"
        answer = {"question": "barrier-makes-unsafe", "kind": "confirm", "text": text}
        stay, _ = await self._until_accepted(story, lambda _: {"decision": "answer", "answers": [answer]})
        self.acknowledged.answers.append(f"{stay['stay_id']} {text}")

    async def _sign(self, story: Story) -> None:
        """The signer goes by the receipt alone. If one were lost, they would be refused for ever."""

        def approval(stay: Json) -> Json:
            overrides = {finding["rule"]: "Seen." for finding in stay["audit"]["findings"]}
            return {"decision": "approve", "overrides": overrides}

        stay, receipt = await self._until_accepted(story, approval)
        self.acknowledged.signatures.append(f"{stay['stay_id']}-{stay['version']}")
        self.receipts["asked for later" if receipt["was_pending"] else "in the answer"] += 1

    async def _call(self, story: Story) -> None:
        """Nobody answers twice. Then the patient has one urgent worry."""
        item_id = None
        while item_id is None:
            item_id = (await self._at_rest(story))["call_id"]
        for number in (1, 2):
            note = f"{IN_A_CALL}{number}"
            await self.client.post(f"/worklist/{item_id}/actions", {"action": "attempt", "note": note})
            self.acknowledged.calls.append(f"{item_id} attempt {note}")
        script = await self.client.get(f"/worklist/{item_id}/call")
        worry = next(question for question in script if question["urgency"] == "urgent")
        answers = {question["id"]: "not_asked" for question in script} | {worry["id"]: worry["worrying"]}
        raised = await self.client.post(f"/worklist/{item_id}/call", {"answers": answers, "note": IN_A_CALL})
        self.acknowledged.calls.append(f"{item_id} call {IN_A_CALL}")
        self.acknowledged.concerns += [str(concern["item_id"]) for concern in raised]

    async def _until_accepted(self, story: Story, decide: Callable[[Json], Json]) -> tuple[Json, Json]:
        while True:
            stay, receipt = await self._review(story, decide)
            if receipt["state"] == "accepted":
                return stay, receipt

    async def _review(self, story: Story, decide: Callable[[Json], Json]) -> tuple[Json, Json]:
        """Gives the stay as it was read, and the last word on the review."""
        path = f"/stays/{(await self._at_rest(story))['stay_id']}"
        stay = await self.client.get(path)
        review: dict[str, Any] = decide(stay) | {"version": stay["version"]}
        receipt = await self.client.post(f"{path}/reviews?wait={_REVIEW_WAIT_SECONDS}", review)
        was_pending = receipt["state"] == "pending"
        while receipt["state"] == "pending":
            await self._at_rest(story)
            receipt = await self.client.get(f"{path}/reviews/{receipt['review_id']}")
        self.acknowledged.reviews.append(f"{receipt['review_id']} {receipt['state']}")
        return stay, receipt | {"was_pending": was_pending}
