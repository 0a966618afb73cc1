"""Listening sockets and their TLS, with errors that name the setting."""

import socket
import ssl
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

from homeward.errors import InputError


def bind(host: IPv4Address | IPv6Address, port: int, flag: str) -> socket.socket:
    family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
    try:
        bound = socket.create_server((str(host), port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. See {flag}.") from None
    # Accepted connections inherit these. An interface engine's may idle for days, and vanish without a word.
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return bound


def address_of(bound: socket.socket) -> str:
    host, port, *_ = bound.getsockname()
    return f"[{host}]:{port}" if bound.family == socket.AF_INET6 else f"{host}:{port}"


def tls(certificate: Path | None, key: Path | None, client_ca: Path | None = None) -> ssl.SSLContext | None:
    if certificate is None:
        return None
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key, password="")
        if client_ca:
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError:
        files = ", ".join(str(file) for file in (certificate, key, client_ca) if file)
        raise InputError(
            f"{files}: TLS needs a certificate and its key, in PEM with no passphrase."
        ) from None
    return context
