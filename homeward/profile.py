"""A site profile: the quirks of its records, its policy, and its changes to the rules."""

import hashlib
import json
import re
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, get_args
from zoneinfo import ZoneInfo

import rtoml
from pydantic import Field, ValidationError

from homeward.business_days import BusinessDays, Calendar
from homeward.chart.source import Source
from homeward.errors import InputError, describe
from homeward.knowledge.entries import library
from homeward.knowledge.entries.library import Table
from homeward.knowledge.entries.subjects import ConditionId, DeviceId, OperationId
from homeward.knowledge.rules.catalogue import Rule, built_in
from homeward.knowledge.written import AS_SHIPPED, DrugOrClass, TestId, Written
from schemas.base import ANY_CASE
from schemas.escalation import EscalationPolicy
from schemas.plan import Category

SHIPPED = ("default", "epic", "oracle", "mimic")
_CHANGE_NO_AUDIT = {"demand_answers", "time_zone", "calendar", "escalation"}
# tomllib takes the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"(?:\. *+[\w-]++ *+){50}")


class Profile(Written):
    required_categories: list[Annotated[Category, ANY_CASE]]
    red_confidence: Annotated[float, Field(ge=0, le=1)]
    demand_answers: bool = False
    # None is the server's own zone, as it is to `datetime.astimezone`.
    time_zone: ZoneInfo | None = None
    calendar: Calendar = Calendar()
    escalation: EscalationPolicy
    source: Source
    rules: dict[str, Rule]
    # The site's changes to the entries, as written.
    drugs: dict[DrugOrClass, Table] = {}
    conditions: dict[ConditionId, Table] = {}
    operations: dict[OperationId, Table] = {}
    devices: dict[DeviceId, Table] = {}
    results: dict[TestId, Table] = {}
    organisms: dict[str, Table] = {}
    specimens: dict[str, Table] = {}
    findings: dict[str, Table] = {}
    # Set by `build_profile`, whatever the file says.
    changed_rule_ids: list[str] = []

    @cached_property
    def knowledge(self) -> library.Knowledge:
        site = {subject: getattr(self, subject) for subject in get_args(library.Subject)}
        return library.Knowledge(site) if any(site.values()) else library.built_in_knowledge()

    @property
    def business_days(self) -> BusinessDays:
        return BusinessDays(self.calendar, self.time_zone)

    @cached_property
    def active_rules(self) -> list[Rule]:
        return [rule for rule in self.rules.values() if rule.enabled]

    @cached_property
    def changed_rules(self) -> list[Rule]:
        """The built-in rules that this profile changes or switches off, as they were."""
        return [Rule.model_validate(built_in()[key] | {"id": key}) for key in self.changed_rule_ids]

    @cached_property
    def rule_set(self) -> str:
        """Changes whenever a rule, an entry or a setting does."""
        settings = self.model_dump_json(exclude=_CHANGE_NO_AUDIT)
        return hashlib.sha256((settings + library.digest()).encode()).hexdigest()[:12]


def load_profile(name: str | Path = "default") -> Profile:
    """A shipped profile by name, or a site's by the path of its TOML file."""
    return build_profile(read_profile(name), str(name))


@cache
def default_profile() -> Profile:
    return load_profile()


def read_profile(name: str | Path) -> dict[str, Any]:
    """A profile as it is written. Stored in this form, it follows the built-in rules as they change."""
    if str(name).lower() in SHIPPED:
        return {"extends": str(name).lower()}
    try:
        # A no-break space comes with lines that are pasted from a web page or an email.
        text = Path(name).read_text("utf-8-sig").replace("\u00a0", " ")
        if _ENDLESS_KEY.search(text):
            raise ValueError("a key has too many parts")
        written = tomllib.loads(text)
        as_json = dict(json.loads(json.dumps(written, default=str)))
    except FileNotFoundError:
        raise InputError(
            f"No profile '{name}'. Use {', '.join(SHIPPED)}, or the path of a TOML file."
        ) from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name}: not valid TOML: {error}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: a value is nested too deeply, or a number is too long.") from None
    if not as_json:
        raise InputError(f"{name}: the profile is empty. To change nothing, use the profile 'default'.")
    return as_json


def build_profile(written: Mapping[str, Any], name: str = "profile") -> Profile:
    base = str(written.get("extends", "default")).lower()
    if base not in SHIPPED:
        raise InputError(f"{name}: extends: must be one of {', '.join(SHIPPED)}.")
    merged: dict[str, Any] = {"rules": built_in()}
    for layer in (_shipped("default"), _shipped(base), written):
        merged = _overlay(merged, layer)
    merged.pop("extends", None)
    if isinstance(rules := merged["rules"], dict):
        merged["changed_rule_ids"] = [key for key, rule in built_in().items() if rules.get(key) != rule]
        merged["rules"] = {key: _named(name, key, rule) for key, rule in rules.items()}
    try:
        profile = Profile.model_validate(
            merged, context=AS_SHIPPED if written.keys() <= {"extends"} else None
        )
    except ValidationError as error:
        raise InputError(f"{name}: {describe(error)}.") from None
    _check_entries(profile, name)
    return profile


def with_lines(written: Mapping[str, Any], lines: str) -> dict[str, Any]:
    """The profile that is `written`, with these lines of TOML laid over it."""
    return _overlay(written, tomllib.loads(lines))


def _check_entries(profile: Profile, name: str) -> None:
    for subject in get_args(library.Subject):
        entries = getattr(profile.knowledge, subject)
        for key in entries.changed_by_the_site():
            try:
                entries[key]
            except ValidationError as error:
                raise InputError(f"{name}: {subject}.{key}: {describe(error)}.") from None


def _named(name: str, key: str, rule: object) -> object:
    if isinstance(rule, dict) and "check" not in rule:
        raise InputError(
            f"{name}: rules.{key}: no built-in rule has this id, and a new rule needs a `check`."
        )
    return rule | {"id": key} if isinstance(rule, dict) else rule


def _shipped(name: str) -> dict[str, Any]:
    return rtoml.loads((files(__package__) / "profiles" / f"{name}.toml").read_text("utf-8"))


def _overlay(base: Mapping[str, Any], layer: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key. Anything else, a list too, is replaced."""
    merged = dict(base)
    for key, value in layer.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
    return merged
