"""The figures over many stays' records. docs/learning.md defines each."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import median
from typing import Literal, TypeVar, get_args

from homeward.quality.reviews.record import Record, Signature
from schemas.audit import Lane
from schemas.learning import EditCount, Firings, PlannerEdits, Response, TimeToSign, YellowCause

K = TypeVar("K", bound=Hashable)
_RESPONSES: tuple[Response, ...] = get_args(Response)


def first_lanes(records: Sequence[Record]) -> dict[Lane, int]:
    counts = Counter(record.lane for record in records)
    return {lane: counts[lane] for lane in get_args(Lane)}


def why_yellow(records: Sequence[Record]) -> list[YellowCause]:
    """A rule that both failed and could not tell counts as failed."""
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for record in records:
        if record.lane == "yellow":
            failures_last = sorted(record.causes, key=lambda cause: cause[1] == "fail")
            outcomes: dict[str | None, str] = dict(failures_last) or {None: "fail"}
            for rule, outcome in outcomes.items():
                counts[rule][outcome] += 1
                counts[rule]["alone"] += len(outcomes) == 1
    causes = [
        YellowCause(rule=rule, failed=own["fail"], unknown=own["unknown"], alone=own["alone"])
        for rule, own in counts.items()
    ]
    return sorted(causes, key=lambda each: (-each.failed - each.unknown, each.rule or ""))


def firings(records: Sequence[Record], *, by_entry: bool) -> list[Firings]:
    """Most often asked first. A stay that was both asked and advised counts as asked."""
    responses: dict[tuple[str, str | None], Counter[Response]] = defaultdict(Counter)
    advised: Counter[tuple[str, str | None]] = Counter()
    for record in records:
        asked = one_response_each(
            ((each.rule, each.entry if by_entry else None), each.response) for each in record.questions
        )
        for key, response in asked.items():
            responses[key][response] += 1
        advised.update({(rule, entry if by_entry else None) for rule, entry in record.advice} - asked.keys())
    found = [
        Firings(
            rule=rule,
            entry=entry,
            asked=responses[rule, entry].total(),
            advised=advised[rule, entry],
            responses={response: responses[rule, entry][response] for response in _RESPONSES},
        )
        for rule, entry in {*responses, *advised}
        if entry or not by_entry
    ]
    return sorted(found, key=lambda each: (-each.asked, -each.advised, each.rule, each.entry or ""))


def one_response_each(responses: Iterable[tuple[K, Response]]) -> dict[K, Response]:
    """A rule that led to one change in a stay was of use there, whatever became of its other questions."""
    return dict(sorted(responses, key=lambda pair: -_RESPONSES.index(pair[1])))


def planners(records: Sequence[Record]) -> list[PlannerEdits]:
    by_author: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in records:
        by_author[record.planner, record.model or ""].append(record)
    return [_planner(own) for _, own in sorted(by_author.items())]


def _planner(records: Sequence[Record]) -> PlannerEdits:
    signed: dict[Lane | Literal["all"], list[Signature]] = {"all": [], "green": [], "yellow": [], "red": []}
    for record in records:
        if record.signature:
            signed["all"].append(record.signature)
            signed[record.lane].append(record.signature)
    counts = Counter(
        edit
        for signature in signed["all"]
        for edit in dict.fromkeys((each.change, each.item, each.aspect) for each in signature.differences)
    )
    return PlannerEdits(
        planner=records[0].planner,
        model=records[0].model,
        stays=len(records),
        signed=len(signed["all"]),
        signed_unchanged=sum(not signature.differences for signature in signed["all"]),
        time_to_sign={lane: _time(own) for lane, own in signed.items() if own},
        edits=[
            EditCount(change=change, kind=item.kind, about=item.about, aspect=aspect, stays=stays)
            for (change, item, aspect), stays in counts.most_common()
        ],
    )


def _time(signatures: Sequence[Signature]) -> TimeToSign:
    minutes = sorted(signature.minutes for signature in signatures)
    ninetieth = minutes[math.ceil(0.9 * len(minutes)) - 1]
    return TimeToSign(
        signed=len(minutes),
        median_minutes=round(median(minutes), 1),
        slowest_tenth_minutes=round(ninetieth, 1),
    )
