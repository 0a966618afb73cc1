"""What the driver raises as Postgres dies must be taken for an outage, which is tried again."""

import asyncio
from urllib.parse import urlsplit

import asyncpg
import pytest

from homeward.store.database import UNAVAILABLE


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
