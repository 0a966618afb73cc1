"""A proposal's lines of TOML."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

_WIDTH = 100


def table(
    path: tuple[str, str], fields: Mapping[str, Any], warnings: Sequence[str], written: Mapping[str, Any]
) -> str:
    """For the end of the profile that is `written`. The warnings go with the lines, wherever those go."""
    kind, key = path
    heading = f"[{kind}.{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)}]"
    comments = [f"WARNING: {warning}" for warning in warnings]
    if set(written) == {"extends"} and written["extends"] != "default":
        comments.append(f"A new profile must begin with: extends = {_value(written['extends'])}")
    if key in written.get(kind, {}):
        comments.append(f"Your profile has {heading} already. Put these keys there, in place of any it has.")
    rows = [f"# {row}" for comment in comments for row in textwrap.wrap(comment, _WIDTH)]
    return "\n".join([*rows, heading, *(f"{name} = {_value(value)}" for name, value in fields.items()), ""])


def _value(value: object) -> str:
    """JSON's strings, numbers and truth values are TOML's too."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{name} = {_value(each)}' for name, each in value.items())} }}"
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return "".join(["[\n", *(f"  {_value(each)},\n" for each in value), "]"])
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
