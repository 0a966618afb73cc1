"""A plan from anywhere: our JSON, JSON with only types and details, or free text."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise

from pydantic import BaseModel, ValidationError

from homeward.auditor.prose import sentences, statements
from homeward.errors import InputError, describe
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import labs_in
from schemas.base import one_line
from schemas.plan import Action, Category, MedicationDecision, Plan

MAX_JSON_CHARACTERS = 1_000_000
MAX_TEXT_CHARACTERS = 50_000
# With its heading, a passage must fit in an action's details.
LONGEST_PASSAGE = 1_000

_FOLLOW_UP = re.compile(r"\b(follow.?up|appointment|visit|see (your|the|dr)|will (call|phone))\b", re.I)
_MONITORING = re.compile(r"\b(tests?|labs?|pending|results?|weigh|measure|check your|monitor)\b", re.I)


@dataclass(frozen=True)
class Submission:
    """A plan to audit, with any text that came with it and is in no action, and what was doubtful."""

    plan: Plan
    leftover: str = ""
    doubts: tuple[str, ...] = ()


def parse(text: str, place: str) -> Submission | str:
    """A submission if the text is JSON, or else the free text, cleaned."""
    text = _unfenced(unicodedata.normalize("NFC", text).strip())
    is_json = place.lower().endswith(".json") or re.match(r'\{|\[\s*[{"]', text)
    limit = MAX_JSON_CHARACTERS if is_json else MAX_TEXT_CHARACTERS
    if not text:
        raise InputError(f"{place}: the plan is empty.")
    if len(text) > limit:
        raise InputError(f"{place}: the plan is over {limit:,} characters long.")
    if not is_json:
        return "\n".join(map(one_line, text.splitlines()))
    try:
        return from_json(json.loads(text, object_pairs_hook=_fields), place)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{place}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        ) from None
    except RecursionError:
        raise InputError(f"{place}: the JSON is nested too deeply.") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None


def _unfenced(text: str) -> str:
    """A plan that is copied from a chat comes in a Markdown code block."""
    first, _, rest = text.partition("\n")
    is_fenced = re.fullmatch(r"```\w*\s*", first) and rest.endswith("```")
    return rest.removesuffix("```").strip() if is_fenced else text


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError("an object has the same key twice, so one of its values would be lost")
    return fields


def from_json(document: object, place: str) -> Submission:
    """Also takes a bare list of actions, and a stay as `homeward show --json` prints it."""
    if isinstance(document, Mapping) and "actions" not in document:
        document = document.get("plan", document)
    if isinstance(document, list):
        document = {"actions": document}
    if not isinstance(document, Mapping) or "actions" not in document:
        raise InputError(f'{place}: not a plan. A plan is a JSON object with a list of "actions".')
    try:
        plan = Plan.model_validate({"confidence": 0, **document})
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}.") from None
    return Submission(plan, "\n".join(_unknown_fields(document, Plan)))


def as_edit(read: Submission | str, place: str) -> Plan:
    if isinstance(read, str):
        raise InputError(f"{place}: an edit must be JSON. Start from `homeward show STAY --json`.")
    if read.leftover:
        raise InputError(f"{place}: it has fields that a plan does not have, and their text would be lost.")
    return read.plan


def _unknown_fields(value: object, shape: type[BaseModel] | None) -> Iterator[str]:
    """The text in fields that a plan does not have. It is searched for drugs, so that none goes unaudited."""
    if isinstance(value, str) and shape is None:
        yield one_line(value)
    for item in value if isinstance(value, list) else []:
        yield from _unknown_fields(item, shape)
    for key, item in value.items() if isinstance(value, Mapping) else []:
        if shape is None or key not in shape.model_fields:
            yield from _unknown_fields(item, None)
        elif key in ("actions", "medication"):
            yield from _unknown_fields(item, Action if key == "actions" else MedicationDecision)


def split_by_keywords(text: str, why: str) -> Submission:
    """Free text without a model. Good enough to find hazards, and never good enough to pass."""
    actions, heading = [], ""
    for line in filter(None, text.splitlines()):
        if line.endswith(":") and len(line) <= LONGEST_PASSAGE and not statements(line):
            heading = line
            continue
        for passage in _passages(line):
            category = _category(f"{heading}\n{passage}", passage)
            details = f"{heading}\n{passage}" if category == "medication" else passage
            actions.append(Action(type=category, details=details))
    plan = Plan(actions=actions[:500], confidence=0)
    leftover = "\n".join(action.details for action in actions[500:])
    return Submission(plan, leftover, (f"{why} The text was split into actions by keywords alone.",))


def _passages(line: str) -> list[str]:
    """Sentences, except that one about a drug keeps the plain sentences after it: they give the reason."""
    passages: list[str] = []
    is_about_a_drug = False
    for sentence in chain.from_iterable(map(_pieces, sentences(line))):
        has_room = is_about_a_drug and len(passages[-1]) + len(sentence) < LONGEST_PASSAGE
        if has_room and _category(sentence, sentence) == "education":
            passages[-1] += f" {sentence}"
        else:
            passages.append(sentence)
            is_about_a_drug = bool(statements(sentence))
    return passages


def _pieces(sentence: str) -> Iterator[str]:
    """A sentence that is too long for one action, cut where the cut is furthest from any drug's name."""
    while len(sentence) > LONGEST_PASSAGE:
        window = sentence[:LONGEST_PASSAGE]
        edges = [0, *(mention.start for mention in formulary().mentions(window)), len(window)]
        start, end = max(pairwise(edges), key=lambda stretch: stretch[1] - stretch[0])
        middle = (start + end) // 2
        cut = window.find(" ", middle) if " " in window[middle:] else middle
        yield sentence[:cut]
        sentence = sentence[cut:].lstrip()
    yield sentence


def _category(in_context: str, passage: str) -> Category:
    if any(said.stance not in (None, "avoid") for said in statements(in_context)):
        return "medication"
    if _FOLLOW_UP.search(passage):
        return "follow_up"
    return "monitoring" if _MONITORING.search(passage) or labs_in(passage) else "education"
