"""What lies behind the totals: each item that a Planner did not meet, stay by stay."""

from collections.abc import Iterator, Mapping, Sequence

from homeward.quality.checklists.marking import Mark, MarkedStay
from schemas.base import one_line


def misses(rows: Mapping[str, Sequence[MarkedStay]]) -> str:
    return "\n".join(line for name, stays in rows.items() for line in _row(name, stays))


def _row(name: str, stays: Sequence[MarkedStay]) -> Iterator[str]:
    yield f"{name.upper()}\n"
    for stay in stays:
        lane = "green" if stay.is_green else "not green"
        yield f"{one_line(stay.checklist.encounter)} ({lane}; questions: {stay.questions})"
        yield from (f"  {_line(mark)}" for mark in stay.marks if not mark.by_planner)
        yield ""


def _line(mark: Mark) -> str:
    item = mark.item
    outcome = "not by the Planner" if mark.is_met else "GRAVE MISS" if item.grave else "missed"
    return f"{outcome:<18}  {item.want:<8}  {one_line(item.why or item.words[0])}"
