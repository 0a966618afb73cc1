"""ADT messages about the stays of `Hospital.admit`, and a sender of them."""

import asyncio
import itertools
from contextlib import asynccontextmanager

_counter = itertools.count(1)


def adt(event, name="1", *more, at=None, control_id=None, msh=None, pid=None, pv1=None):
    """Each is a second later than the last, unless it is given a time."""
    number = next(_counter)
    at = at or f"20250325{number // 3600:02}{number // 60 % 60:02}{number % 60:02}"
    header = {1: "^~\\&", 2: "ADT", 3: "GENERAL", 4: "HOMEWARD", 6: at, 8: f"ADT^{event}"}
    header |= {9: control_id or f"C{number}", 10: "P", 11: "2.5.1"}
    segments = [
        _segment("MSH", header | {field - 1: value for field, value in (msh or {}).items()}),
        _segment("EVN", {1: event, 2: at}),
        _segment("PID", {3: f"MRN-{name}^^^GENERAL^MR", 5: "TESTPATIENT^ONE"} | (pid or {})),
        _segment("PV1", {2: "I", 19: f"V-{name}"} | (pv1 or {})),
    ]
    return "\r".join([*segments, *more]) + "\r"


def _segment(name, fields):
    return "|".join([name, *(fields.get(field, "") for field in range(1, max(fields) + 1))])


def framed(message):
    return b"\x0b" + (message.encode() if isinstance(message, str) else message) + b"\x1c\r"


class Sender:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    async def acknowledgement(self, encoding="utf-8"):
        frame = await asyncio.wait_for(self.reader.readuntil(b"\x1c\r"), 60)
        return {line[:3]: line.split("|") for line in frame[1:-2].decode(encoding).split("\r") if line}

    async def send(self, message):
        """MSA-1."""
        self.writer.write(framed(message))
        return (await self.acknowledgement())["MSA"][1]


@asynccontextmanager
async def sending(port, **options):
    reader, writer = await asyncio.open_connection("127.0.0.1", port, **options)
    try:
        yield Sender(reader, writer)
    finally:
        writer.close()
