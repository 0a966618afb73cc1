"""The Observer: given what was done and what the chart shows, `loop`, `respond` or `replan`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from homeward.chart.stay import STILL_CURRENT
from homeward.follow_through.concerns import HOURS
from homeward.follow_through.duties import for_a_person
from homeward.follow_through.executor import runnable
from homeward.follow_through.summary import ENDINGS, at_the_end, summary
from homeward.follow_through.timing import Deadlines
from homeward.follow_through.tools import TOOLS
from schemas.execution import Duty, Obstacle
from schemas.following import Alarm, Ending, Following, Item, Reopening, Sightings
from schemas.notices import NoticeKind

MOST_REPLANS = 2

Answer = Literal["loop", "respond", "replan"]


@dataclass(frozen=True)
class Facts:
    """`raised` are the keys of every item that the stay has had. `asked` is a person's request to replan."""

    following: Following
    seen: Sightings
    obstacles: list[Obstacle]
    raised: Collection[str]
    told: Ending | None
    asked: str | None


@dataclass
class Observation:
    """`following` is as it now stands. Each notice names its item, if it has one."""

    following: Following
    answer: Answer = "loop"
    new_items: dict[str, Duty] = field(default_factory=dict)
    notices: list[tuple[NoticeKind, Item | None]] = field(default_factory=list)

    def change(self, **fields: object) -> None:
        self.following = self.following.model_copy(update=fields)


def observe(facts: Facts, deadlines: Deadlines, now: datetime) -> Observation:
    following, seen = facts.following, facts.seen
    left_at = seen.left_at or following.left_at
    items = [
        _as_seen(item, seen, deadlines.due(item, item.counts_from or left_at)) for item in following.items
    ]
    observed = Observation(following.model_copy(update={"left_at": left_at, "items": items}))
    observed.new_items = {duty.key: duty for duty in _for_review(facts) if duty.key not in facts.raised}
    is_tampered = any(obstacle.step is None for obstacle in facts.obstacles)
    ending = facts.told or seen.ending or following.ending or ("stopped" if is_tampered else None)
    if ending == "readmitted" and _has_results_to_watch(observed.following, deadlines):
        return _watch_results(observed, deadlines, now)
    if ending:
        return _close(observed, ending, now)
    _remind(observed, deadlines, now)
    _warn_if_behind(observed)
    if reopening := _reason_to_replan(facts, observed.new_items):
        return _replan(observed, reopening, now)
    if ending := _natural_end(observed, deadlines):
        return _close(observed, ending, now)
    return observed


def _as_seen(item: Item, seen: Sightings, due_at: datetime | None) -> Item:
    """`due_at` is by the plan, and moves with the time of the discharge."""
    sighting = seen.items.get(item.key)
    change: dict[str, object] = {}
    if item.state == "open":
        change = {"due_at": item.moved_to or due_at, "first_due_at": due_at}
        change |= {"under_way_at": None, "note": None, "evidence": []}
    if item.state == "open" and sighting:
        change |= {"note": sighting.note, "evidence": sighting.evidence}
        if sighting.state == "under_way":
            change["under_way_at"] = sighting.at
        elif not item.kept_open:
            change |= {"state": sighting.state, "closed_at": sighting.at, "closed_by": sighting.ticked_by}
    if item.kind == "result" and sighting and sighting.state != "under_way" and not sighting.ticked_by:
        change["final"] = True
    if item.kind == "test":
        shown = sighting.evidence if sighting else []
        change["repeat"] = any(a.reopens and (a.item == item.key or a.evidence in shown) for a in seen.alarms)
    return item.model_copy(update=change)


def _one_for_each_result(alarms: list[Alarm]) -> list[Alarm]:
    """A result may be abnormal and also break a rule. It is one item, with the gravest alarm's key."""
    by_result: dict[str, Alarm] = {}
    for alarm in sorted(alarms, key=lambda alarm: not alarm.reopens):
        first = by_result.setdefault(alarm.evidence, alarm)
        if alarm.reopens and alarm.words not in first.words:
            by_result[alarm.evidence] = first.model_copy(update={"words": f"{first.words} {alarm.words}"})
    return list(by_result.values())


def _to_read(alarm: Alarm) -> Duty:
    duty = for_a_person(alarm.key, "review", alarm.words, alarm.owner)
    if alarm.reopens:
        return duty.model_copy(
            update={"topic": "abnormal_result", "urgency": "urgent", "due_hours": HOURS["urgent"]}
        )
    return duty.model_copy(update={"topic": "abnormal_result" if alarm.abnormal else "result_to_read"})


def _for_review(facts: Facts) -> Iterator[Duty]:
    following = facts.following
    alarms = facts.seen.alarms
    if following.state == "readmitted":
        # What is drawn on the ward is the ward's to read.
        pending = {item.key for item in following.items if item.kind == "result"}
        alarms = [alarm for alarm in alarms if alarm.item in pending]
    yield from map(_to_read, _one_for_each_result(alarms))
    for step in following.plan.steps:
        result, tool = following.results.get(step.id), TOOLS.get(step.tool)
        if result is None or result.state == "done" or step.effect == "read":
            continue
        thing = "note" if step.tool == "file_note" else (tool and tool.creates) or "item"
        what = (
            f"A {thing} may or may not be in the record. Look, and if it is missing, file it by hand."
            if result.state == "unknown"
            else f"A {thing} could not be filed. File it by hand if it is needed."
        )
        yield for_a_person(_fault_key(following, step.tool), "review", f"{what} {result.why}")


def _fault_key(following: Following, tool: str) -> str:
    return f"{tool} of version {following.version}"


def _remind(observed: Observation, deadlines: Deadlines, now: datetime) -> None:
    """Only for times that had passed when the chart was last read."""
    looked, items = observed.following.looked_at, []
    for item in observed.following.items:
        escalation, reminder = deadlines.escalation(item), deadlines.reminder(item)
        if looked and item.state == "open" and escalation and escalation <= looked:
            item = item.model_copy(update={"escalated_at": now})
            observed.notices.append(("item.escalated", item))
        elif looked and item.state == "open" and reminder and reminder <= looked:
            item = item.model_copy(update={"reminded_at": now})
            observed.notices.append(("item.due", item))
        items.append(item)
    observed.change(items=items)


def _warn_if_behind(observed: Observation) -> None:
    """The watchdog for a plan that is slipping: over half of what has come due is overdue."""
    following = observed.following
    looked = following.looked_at
    due = [i for i in following.items if looked and i.due_at and i.due_at <= looked and i.state != "dropped"]
    behind = 2 * sum(item.state == "open" and bool(item.escalated_at) for item in due) > len(due)
    if behind and not following.behind:
        observed.notices.append(("plan.behind", None))
    observed.change(behind=behind)


def _reason_to_replan(facts: Facts, new: Collection[str]) -> Reopening | None:
    following = facts.following
    if following.state == "replanning":
        return None
    alarms = [each for each in _one_for_each_result(facts.seen.alarms) if each.reopens and each.key in new]
    if alarms:
        words = " ".join(dict.fromkeys(filter(None, [*(alarm.words for alarm in alarms), facts.asked])))
        results = [alarm.result or alarm.test for alarm in alarms]
        return Reopening(cause="result", words=words, test=alarms[0].test, results=results)
    if facts.asked:
        return Reopening(cause="request", words=facts.asked)
    needed = {need for step in following.plan.steps for need in step.needs}
    for step in following.plan.steps:
        result = following.results.get(step.id)
        if (
            step.id in needed
            and result
            and result.state == "failed"
            and _fault_key(following, step.tool) in new
        ):
            words = (
                f"A step that others need failed ({step.id}). {result.why} Sign again, to go on without it."
            )
            return Reopening(cause="dependency", words=words)
    return None


def _replan(observed: Observation, reopening: Reopening, now: datetime) -> Observation:
    """An old stay's chart is read as of its discharge, so a new draft would not see what has happened."""
    following = observed.following
    is_old = following.left_at is not None and now - following.left_at > STILL_CURRENT
    if following.replans < MOST_REPLANS and not is_old:
        observed.answer = "replan"
        observed.change(state="replanning", reopening=reopening)
        observed.notices.append(("plan.reopened", None))
        return observed
    why = "The discharge was over 35 days ago" if is_old else f"The plan was signed anew {MOST_REPLANS} times"
    what = f"{why}, so Homeward drafts no other. A clinician must take over. {reopening.words}"
    key = f"take over {now.isoformat()}"
    observed.new_items[key] = for_a_person(key, "review", what)
    observed.change(state="handed_over")
    observed.notices.append(("plan.handed_over", None))
    return observed


def _natural_end(observed: Observation, deadlines: Deadlines) -> Ending | None:
    following = observed.following
    if observed.new_items or any(runnable(following)) or not following.looked_at:
        return None
    has_had_its_days = following.start and following.looked_at >= deadlines.earliest_end(following.start)
    is_waiting = any(item.state == "open" or item.is_still_awaited for item in following.items)
    if has_had_its_days and following.state != "replanning" and not is_waiting:
        return "finished"
    return "time_up" if following.looked_at >= deadlines.end(following) else None


def _has_results_to_watch(following: Following, deadlines: Deadlines) -> bool:
    is_time_up = following.looked_at is not None and following.looked_at >= deadlines.end(following)
    return not is_time_up and any(item.awaits_its_result for item in following.items)


def _watch_results(observed: Observation, deadlines: Deadlines, now: datetime) -> Observation:
    """The new stay's team may not know of a result from the last. It is flagged, and reopens no plan."""
    items = [
        item if item.kind == "result" else at_the_end(item, "readmitted", now)
        for item in observed.following.items
    ]
    observed.change(state="readmitted", ending="readmitted", items=items, behind=False)
    _remind(observed, deadlines, now)
    return observed


def _close(observed: Observation, ending: Ending, now: datetime) -> Observation:
    following = observed.following
    if ending == "stopped":
        key = f"stopped version {following.version}"
        observed.new_items[key] = for_a_person(key, "review", f"{ENDINGS[ending]} Follow this plan by hand.")
    items = [at_the_end(item, ending, now) for item in following.items]
    observed.answer = "respond"
    observed.change(state="closed", ending=ending, items=items, summary=summary(items, ending), behind=False)
    observed.notices.append(("plan.closed", None))
    return observed
