"""What every contract shares."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

# Control characters drive terminals, direction overrides disguise text, and Postgres refuses NUL.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")


def one_line(text: str) -> str:
    """Text from outside, made safe to store and show."""
    if text.isprintable():
        return " ".join(text.split())
    return " ".join(_UNPRINTABLE.sub(" ", _INVISIBLE.sub("", text)).split())


def _clean(value: object) -> object:
    if isinstance(value, str):
        return "\n".join(filter(None, map(one_line, value.splitlines())))
    return value


def _keyword(value: object) -> object:
    return (
        re.sub(r"[\s-]+|(?<=^follow)(?=up$)", "_", value.strip().lower()) if isinstance(value, str) else value
    )


Text = Annotated[str, BeforeValidator(_clean)]
ANY_CASE = BeforeValidator(_keyword)


class Contract(BaseModel):
    # A validation error would otherwise quote its input, which may be patient data.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)
