"""Types for what people write in TOML: rules, entries and profiles."""

import re
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, ValidationInfo

from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import LABS
from schemas.base import Contract

# A context of validation. The tests compile every pattern that is shipped, so that no command need wait to.
AS_SHIPPED = object()


def _is_drug_or_class(name: str) -> str:
    if name.lower() not in formulary().ingredients and name.lower() not in formulary().classes:
        meant = formulary().resolve(name).ingredients
        hint = f"; write {', '.join(meant)}" if meant else ""
        raise ValueError(f"'{name}' is no ingredient or class in the formulary{hint}")
    return name.lower()


def _is_test(name: str) -> str:
    if name.lower() not in LABS:
        raise ValueError(f"'{name}' is no known test; the tests are {', '.join(LABS)}")
    return name.lower()


def _is_regex(pattern: str, info: ValidationInfo) -> str:
    if info.context is AS_SHIPPED:
        return pattern
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


DrugOrClass = Annotated[str, AfterValidator(_is_drug_or_class)]


TestId = Annotated[str, AfterValidator(_is_test)]


Regex = Annotated[str, AfterValidator(_is_regex)]


class Written(Contract):
    """Something that a person wrote in TOML, where an unknown key is a typing mistake."""

    model_config = ConfigDict(extra="forbid")
