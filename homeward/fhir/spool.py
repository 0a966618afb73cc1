"""Entries that wait on disk, in a private file that has no name."""

import marshal
import os
import tempfile

from homeward.chart.references import Json

# Later formats share equal strings, which saves memory, but equal entries may then differ in their bytes.
_PLAIN_FORMAT = 2


class Spool:
    """Only this process reads it, so it is in `marshal`'s format, which is faster than JSON."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=2**18)  # noqa: SIM115
        self._size = 0

    def put(self, entry: Json) -> tuple[int, int]:
        """Where it starts, and its size."""
        start = self._size
        self._size += self._file.write(marshal.dumps(entry))
        return start, self._size - start

    def flush(self) -> None:
        """Call it between the last `put` and the first read."""
        self._file.flush()

    def get(self, start: int, size: int) -> Json:
        entry: Json = marshal.loads(os.pread(self._file.fileno(), size, start))
        return entry

    def canonical(self, start: int, size: int) -> bytes:
        """The same for equal entries."""
        return marshal.dumps(self.get(start, size), _PLAIN_FORMAT)

    def close(self) -> None:
        self._file.close()
