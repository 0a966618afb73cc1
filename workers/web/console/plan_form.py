"""A plan as the fields of a form, and back. A row is text until it is saved, so that a slip loses nothing."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from homeward.errors import InputError
from schemas.plan import Action, Plan

Row = dict[str, str]

_DRUG = ("name", "decision", "dose", "route", "frequency", "duration_days", "reason")
_FIELD = re.compile(r"a(\d{1,4})-(\w+)")
_LABELS = {
    "name": "Medicine",
    "duration_days": "For (days)",
    "deadline_hours": "Due in (days)",
    "details": "Words",
}


def row_of(action: Action) -> Row:
    hours = action.deadline_hours
    fields = {
        **(dict(action.medication) if action.medication else {}),
        **{"type": action.type, "details": action.details, "owner": action.owner},
        **{name: "\n".join(getattr(action, name) or []) for name in ("tests", "evidence")},
        "deadline_days": None if hours is None else hours / 24,
    }
    return {name: f"{value:g}" if isinstance(value, float) else value or "" for name, value in fields.items()}


def rows_in(form: Mapping[str, str]) -> list[Row]:
    rows: dict[int, Row] = {}
    for name, value in form.items():
        if field := _FIELD.fullmatch(name):
            rows.setdefault(int(field[1]), {})[field[2]] = value.strip()
    return [rows[number] for number in sorted(rows)]


def plan_of(rows: list[Row], confidence: float) -> Plan:
    """Without the rows that are to be removed, or were left blank. Raises InputError, naming the row."""
    actions = [_action(number, row) for number, row in enumerate(rows, 1) if _is_kept(row)]
    try:
        return Plan(actions=actions, confidence=confidence)
    except ValidationError:
        raise InputError("A plan has at most 500 actions.") from None


def _is_kept(row: Row) -> bool:
    return "remove" not in row and any(row[name] for name in row.keys() - {"type", "decision"})


def _action(number: int, row: Row) -> Action:
    given: dict[str, Any] = {name: value for name, value in row.items() if value}
    drug = {name: given[name] for name in _DRUG if name in given}
    lists = {
        name: list(filter(str.strip, given[name].splitlines()))
        for name in given.keys() & {"tests", "evidence"}
    }
    try:
        hours = round(float(given["deadline_days"]) * 24, 2) if "deadline_days" in given else None
        typed = {"medication": drug if drug.keys() - {"decision"} else None, "deadline_hours": hours}
        return Action.model_validate(given | lists | typed)
    except ValidationError as error:
        fault = error.errors()[0]
        field = str(fault["loc"][-1])
        raise InputError(
            f"Action {number}, {_LABELS.get(field, field.capitalize())}: {fault['msg']}."
        ) from None
    except ValueError:
        raise InputError(f"Action {number}, {_LABELS['deadline_hours']}: write a number.") from None
