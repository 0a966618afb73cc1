"""The deadline that a remark on an order gives it."""

import re
from datetime import date, timedelta

from homeward.chart.concepts import text_of
from homeward.chart.notes.deadlines import times_in
from homeward.chart.notes.lexicon import ANY_DOCTOR, tagged
from homeward.chart.references import Json
from homeward.chart.stay import StayChart
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import labs_in

_SENTENCE_END = re.compile(r"(?<!\bDr)[.;](?!\d)")
# Without one of these, a span may be how long the patient has been ill.
_SAYS_WHEN = re.compile(
    r"\b(?:in|within|by|on|due|before|after|tomorrow|(?:this|next) week)\b", re.IGNORECASE
)


def due_by_remark(stay: StayChart, order: Json, name: str) -> date | None:
    """The soonest. A span counts from the discharge or, while that has no date, from the order."""
    written = stay.moment(order.get("authoredOn"))
    today = (written.earliest if written else stay.as_of).astimezone(stay.zone).date()
    left = stay.end.astimezone(stay.zone).date() if stay.end else today
    remarks = [text_of(each.get("text")) or "" for each in order.get("note") or []]
    days = []
    for sentence in (each for remark in remarks for each in _SENTENCE_END.split(remark)):
        sentence = re.sub("(?i)not? (later|sooner|earlier) than", "by", sentence)
        times = times_in(sentence, today)
        if times.due and times.due > 0 and _is_a_deadline(sentence) and not _is_of_another(sentence, name):
            days.append((today if times.is_dated else left) + timedelta(days=max(times.due, 1)))
    return min(days, default=None)


def _is_a_deadline(sentence: str) -> bool:
    return bool(_SAYS_WHEN.search(sentence)) and not tagged(sentence).has("past", "long_ago", "if")


def _is_of_another(sentence: str, name: str) -> bool:
    """As "INR in 3 days" is, on a referral. The reader of notes makes a need of that."""
    starts_or_stops = formulary().mentions(sentence) and tagged(sentence).has("take", "stop")
    return bool(starts_or_stops or _things_in(sentence) - _things_in(name))


def _things_in(text: str) -> set[str]:
    named = {thing for kind in ("clinician", "test", "service") for thing in tagged(text).things(kind)}
    return (named | labs_in(text)) - {ANY_DOCTOR}
