"""What the driver raises as Postgres dies must be taken for an outage, which is tried again."""

import asyncio
from urllib.parse import urlsplit

import asyncpg
import pytest

from homeward.services import reviews
from homeward.services.connections import with_postgres_alone
from homeward.store import inbox
from homeward.store.database import UNAVAILABLE
from schemas.inbox import InboxReply, Review
from tests.harness import PATIENCE_SECONDS, REVIEWER, soon
from tests.plans import sound_chart


async def test_a_server_that_says_goodbye_before_its_socket_closes_is_unavailable(site):
    server, said_goodbye, over = urlsplit(site.database_url), asyncio.Event(), asyncio.Event()

    async def copy(reader, writer):
        while data := await reader.read(2**16):
            writer.write(data)

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(server.hostname, server.port)
        sending = asyncio.create_task(copy(reader, far_writer))
        await copy(far_reader, writer)
        said_goodbye.set()
        await over.wait()
        sending.cancel()
        for each in (writer, far_writer):
            each.close()

    async with await asyncio.start_server(relay, "127.0.0.1") as proxy:
        port = proxy.sockets[0].getsockname()[1]
        idle = await asyncpg.connect(site.database_url.replace(f":{server.port}/", f":{port}/"))
        other = await asyncpg.connect(site.database_url)
        await other.execute("SELECT pg_terminate_backend($1)", idle.get_server_pid())
        await said_goodbye.wait()
        await other.close()
        with pytest.raises(UNAVAILABLE):
            await asyncio.wait([query := asyncio.ensure_future(idle.fetch("SELECT 1"))], timeout=10)
            query.result()
        over.set()


async def test_a_signer_who_is_waiting_when_postgres_goes_still_gets_the_receipt(site, open_ward):
    async with open_ward() as ward:
        stay_id = (await ward.plan(sound_chart())).stay_id
    approval = Review.by(REVIEWER, decision="approve", version=1)
    signed = InboxReply(accepted=True, message="Version 1 is signed.")
    cut_off = (
        "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 'inbox'::regclass AND NOT granted"
    )
    async with with_postgres_alone(site.database_url) as homeward:
        sending = asyncio.create_task(reviews.send(homeward, REVIEWER, stay_id, approval, PATIENCE_SECONDS))
        row_id = await soon(lambda: homeward.db.fetchval("SELECT row_id FROM inbox WHERE kind = 'review'"))
        async with homeward.db.transaction() as db:
            await db.execute("LOCK inbox")  # So that the signer's connection is cut in the middle of a query.
            await soon(lambda: db.fetchval(cut_off))
            await inbox.finish(db, row_id, signed)
        sent = await sending
    assert (sent.review_id, sent.reply) == (row_id, signed)
