"""A pregnancy that is recorded as an Observation: a status, a gestational age or a positive test."""

import re
from datetime import datetime
from functools import partial

from homeward.chart.concepts import codes, codes_or_words, names
from homeward.chart.dates import Moment
from homeward.chart.person import age
from homeward.chart.references import Json, reference_to
from homeward.chart.results.measurements import VOID
from homeward.chart.stay import StayChart
from homeward.knowledge.terminology.labs import LABS
from schemas.diagnosis import Diagnosis

_STATUS = {"82810-3", "11449-6"}
_GESTATIONAL_AGE = set(LABS["pregnancy-weeks"].loinc)
# Qualitative hCG, in urine and in serum. A level is only a reason to ask, since tumours raise it too.
_TESTS = {"2106-3", "2118-8", "2110-5", "2112-1", "80384-1"}
_NAMES_A_TEST = re.compile(
    r"\b[bu]?hcg\b|chori\w+ ?gonadotrop|\bpreg(?:nancy)?\W+(?:test|screen|urine|serum)"
    r"|\b(?:urine|serum|poct?)\W+preg|\bupt\b",
    re.IGNORECASE,
)
# A kit's control is positive whenever the kit works, and a stain is of tissue.
_NOT_OF_THE_PATIENT = re.compile(r"control|\bqc\b|stain|tissue|tumou?r", re.IGNORECASE)
_POSITIVE = {"10828004", "260373001", "positive", "pos", "detected"}
_NEGATIVE = {"260385009", "260415000", "negative", "neg", "not detected"}
_PREGNANCY_DAYS = 300
_YOUNGEST = 10


def pregnancy(stay: StayChart) -> list[Diagnosis]:
    """The latest of them stands, but only a recorded status can undo a positive test."""
    _, name, reference = max(stay.read("Observation", partial(_sign, stay)), default=(stay.as_of, "", ""))
    diagnosis = Diagnosis(reference=reference, name=name, conditions=["pregnancy"], this_stay=False)
    return [diagnosis] if name else []


def days_it_shows_pregnancy(observation: Json) -> int:
    return _PREGNANCY_DAYS if codes(observation.get("code")) & _STATUS else 0


def is_past_term(stay: StayChart, recorded: Moment | None) -> bool:
    return recorded is not None and (stay.as_of - recorded.latest).days > _PREGNANCY_DAYS


def _sign(stay: StayChart, observation: Json) -> tuple[datetime, str, str] | None:
    """When it was seen, what to call the pregnancy if there is one, and its reference."""
    kinds = codes(observation.get("code"))
    is_status = bool(kinds & _STATUS) and "valueCodeableConcept" in observation
    if not (is_status or kinds & _TESTS or kinds & _GESTATIONAL_AGE or _is_a_test_by_name(observation)):
        return None
    when = stay.moment(observation.get("effectiveDateTime")) or stay.began(observation)
    # A test or an age from before the stay may be of a pregnancy that has ended.
    bears_on_it = not is_past_term(stay, when) if is_status else stay.holds(observation, when)
    if observation.get("status") in VOID or stay.is_later(when) or not bears_on_it:
        return None
    if not is_status and stay.patient and (age(stay, stay.patient) or 0) < _YOUNGEST:
        return None  # A newborn's gestational age is its own.
    name = _status(stay, observation["valueCodeableConcept"]) if is_status else _finding(observation, kinds)
    if not (name or is_status):
        return None
    return when.earliest if when else stay.start or stay.as_of, name, reference_to(observation)


def _is_a_test_by_name(observation: Json) -> bool:
    """Only one that says yes or no. A level is read as a result."""
    if _answers(observation).isdisjoint(_POSITIVE | _NEGATIVE):
        return False
    name = " ".join(names(observation.get("code")))
    return bool(_NAMES_A_TEST.search(name)) and not _NOT_OF_THE_PATIENT.search(name)


def _answers(observation: Json) -> set[str]:
    in_words = observation.get("valueString", "").strip().lower()
    return {*codes_or_words(observation.get("valueCodeableConcept")), in_words}


def _status(stay: StayChart, value: Json) -> str:
    return "Pregnant" if "pregnancy" in stay.conditions_in(value) else ""


def _finding(observation: Json, kinds: set[str]) -> str:
    if kinds & _GESTATIONAL_AGE:
        return "Pregnant"
    return "Positive pregnancy test" if _answers(observation) & _POSITIVE else ""
