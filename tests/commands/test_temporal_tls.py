"""Temporal's certificates, as people save them."""

import asyncio
import ssl

import pytest
import trustme
from temporalio.runtime import Runtime

from homeward.errors import InputError
from workers import temporal
from workers.servers import Servers
from workers.settings import Settings


async def test_an_authority_that_was_saved_with_a_byte_order_mark_is_trusted(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    tls.set_alpn_protocols(["h2"])
    (file := tmp_path / "ca.pem").write_text(authority.cert_pem.bytes().decode(), "utf-8-sig")
    handshakes = []

    def hang_up(_, writer):
        handshakes.append(writer.get_extra_info("cipher"))
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1", ssl=tls) as server:
        servers = Servers("", f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
        with pytest.raises(InputError, match="Cannot use the namespace"):
            await temporal.connect(Settings(temporal_ca_file=file), servers, Runtime.default())
    assert handshakes


@pytest.mark.parametrize("content", [b"", "-----BEGIN CERTIFICATE-----".encode("utf-16")])
async def test_a_file_that_is_not_pem_is_named_and_the_address_is_not_blamed(tmp_path, content):
    (file := tmp_path / "ca.pem").write_bytes(content)
    with pytest.raises(InputError, match=r"ca\.pem: not a PEM file"):
        await temporal.connect(Settings(temporal_ca_file=file), Servers("", ""), Runtime.default())
