"""Servers of a benchmark's own, which are gone when it ends."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workers.cli import prepare_process
from workers.servers import Servers, servers
from workers.settings import Settings


@contextmanager
def own_servers(**chosen: Any) -> Iterator[tuple[Settings, Servers]]:
    prepare_process()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, temporal_address=None, **chosen)
        with servers(settings) as running:
            yield settings, running
