"""The commands for after the signature: worklist, tick, follow and replan."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from homeward.errors import InputError
from homeward.follow_through.executor import runnable
from homeward.store import followings, progress, reports, worklist
from homeward.store.database import Pool
from schemas.base import one_line
from schemas.following import Following
from schemas.steps import StayVersion
from workers.cli.following_views import show_following, show_worklist
from workers.cli.inputs import AsJson, StayArgument
from workers.cli.session import with_database, with_worker
from workers.cli.terminal import emit, out
from workers.servers import Servers
from workers.settings import Settings, read_settings

if TYPE_CHECKING:
    from workers.client import Homeward

Who = Annotated[str, typer.Option("--reviewer", metavar="NAME", help="Who does this.")]


def list_items(
    stay: Annotated[str | None, typer.Option("--stay", metavar="STAY", help="Only this stay's.")] = None,
    owner: Annotated[str, typer.Option(metavar="WORDS", help="Only where the owner has these.")] = "",
    show: Annotated[worklist.View, typer.Option(case_sensitive=False)] = "open",
    as_json: AsJson = False,
) -> None:
    """List the calls, visits, tests and results that signed plans ask for, soonest first."""

    async def report(pool: Pool) -> None:
        stay_id = (await reports.stay(pool, stay)).stay_id if stay else None
        items = await worklist.find(pool, worklist.Wanted(show, stay_id, one_line(owner)))
        if not as_json:
            show_worklist(items, await worklist.punctuality(pool))
        for item in items if as_json else []:
            emit(item)

    with_database(read_settings(), report)


def tick(
    item: Annotated[int, typer.Argument(min=1, max=2**62, help="Its number on the worklist.")],
    who: Who,
    not_done: Annotated[bool, typer.Option("--not-done", help="It will not be done. Say why.")] = False,
    note: Annotated[str, typer.Option(metavar="TEXT")] = "",
) -> None:
    """Close an item of the worklist."""
    settings = read_settings()
    name = _typed(who, settings)
    closed = with_database(
        settings, lambda pool: progress.tick(pool, item, name, done=not not_done, note=note)
    )
    out.print(f"{'Not done' if not_done else 'Done'}: {closed.what}")


def follow(
    stay_id: StayArgument,
    who: Who,
    from_now: Annotated[
        bool, typer.Option("--from-now", help="Count the deadlines from now, and not from the discharge.")
    ] = False,
) -> None:
    """Follow the signed plan of a past stay from a file."""
    settings = read_settings()
    name = _typed(who, settings)

    async def start(homeward: "Homeward", _: Servers) -> None:
        stay = await reports.stay(homeward.pool, stay_id)
        await homeward.wake(
            signed := await progress.start(homeward.pool, stay.stay_id, name, from_now=from_now)
        )
        show_following(await see_it_begin(homeward.pool, signed, settings))

    with_worker(settings, start, drafts=False)


def replan(
    stay_id: StayArgument,
    who: Who,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why the signed plan no longer fits.")],
) -> None:
    """Reopen a signed plan that is being followed. The new version must be signed."""
    settings = read_settings()
    name = _typed(who, settings)

    async def ask(pool: Pool) -> None:
        await progress.ask_to_replan(pool, (await reports.stay(pool, stay_id)).stay_id, name, note)

    with_database(settings, ask)
    out.print("It is stored. While `homeward serve` or `homeward worker` runs, the stay returns to review.")


async def see_it_begin(pool: Pool, signed: StayVersion, settings: Settings) -> Following:
    """The command's own worker may be the only one, and must not leave in the middle of a write."""
    following = await followings.load(pool, signed)
    with suppress(TimeoutError):
        async with asyncio.timeout(settings.review_wait_seconds):
            while following.is_open and any(wait is None for _, wait in runnable(following)):
                await asyncio.sleep(0.1)
                following = await followings.load(pool, signed)
    return following


def _typed(name: str, settings: Settings) -> str:
    if not settings.takes_typed_reviewers:
        raise InputError("This site takes no typed name as a reviewer. Use the console or the API.")
    if not 0 < len(one_line(name)) <= 200:
        raise InputError("--reviewer needs a name, of at most 200 characters.")
    return one_line(name)
