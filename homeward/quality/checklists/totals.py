"""Many marked stays as figures. Nothing here names a patient or a stay."""

from collections.abc import Iterable, Sequence
from statistics import fmean, median

from homeward.quality.checklists.marking import Mark, MarkedStay
from homeward.reliability.intervals import Estimate, bootstrap
from schemas.base import Contract


class Tally(Contract):
    """The interval resamples whole stays, because the items of one stay stand or fall together."""

    count: int
    of: int
    share: Estimate | None


class ChecklistTotals(Contract):
    """Quiet items measure noise, and are not among the items that are met."""

    met: Tally
    met_by_planner: Tally
    grave_misses: Tally
    green: int
    green_with_a_grave_miss: int
    sound: int
    sound_but_stopped: int
    quiet: Tally
    questions: Estimate | None
    median_questions: float


def totals(stays: Sequence[MarkedStay]) -> ChecklistTotals:
    green = [stay for stay in stays if stay.is_green]
    sound = [stay for stay in stays if stay.checklist.sound]
    questions = [stay.questions for stay in stays]
    return ChecklistTotals(
        met=_tally([mark.is_met for mark in _wanted(stay)] for stay in stays),
        met_by_planner=_tally([mark.by_planner for mark in _wanted(stay)] for stay in stays),
        grave_misses=_tally([not mark.is_met for mark in stay.marks if mark.item.grave] for stay in stays),
        green=len(green),
        green_with_a_grave_miss=sum(stay.grave_misses > 0 for stay in green),
        sound=len(sound),
        sound_but_stopped=sum(not stay.is_green for stay in sound),
        quiet=_tally([mark.is_met for mark in stay.marks if mark.item.want == "quiet"] for stay in stays),
        questions=bootstrap(questions, fmean),
        median_questions=median(questions),
    )


def _wanted(stay: MarkedStay) -> list[Mark]:
    return [mark for mark in stay.marks if mark.item.want != "quiet"]


def _tally(flags_by_stay: Iterable[list[bool]]) -> Tally:
    stays = [flags for flags in flags_by_stay if flags]
    return Tally(count=sum(map(sum, stays)), of=sum(map(len, stays)), share=bootstrap(stays, _share))


def _share(stays: Sequence[list[bool]]) -> float:
    return sum(map(sum, stays)) / sum(map(len, stays))
