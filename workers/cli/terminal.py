"""Standard output and standard error. Markup is off, so that a chart's text is only ever text."""

import json
from collections.abc import Iterable

from pydantic import BaseModel
from rich.console import Console
from rich.table import Table
from rich.text import Text

from schemas.base import one_line

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def note(message: str) -> None:
    err.print(one_line(message), soft_wrap=True)


def emit(value: BaseModel, exclude: set[str] | None = None) -> None:
    """As ASCII, so that no locale can spoil it and no character in it can pass for a line end."""
    print(json.dumps(value.model_dump(mode="json", exclude=exclude)), flush=True)


def heading(title: str) -> None:
    out.print(f"\n{title}", style="bold")


def hanging(rows: Iterable[tuple[Text | str, Text | str]]) -> None:
    """Short labels down the left, and text that wraps beside them."""
    grid = Table.grid(padding=(0, 2), pad_edge=True)
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    out.print(grid)
