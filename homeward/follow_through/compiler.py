"""From a version of a plan to the steps that carry it out."""

from collections.abc import Iterator, Sequence
from functools import partial

from homeward.documents.handoff import handoff
from homeward.documents.wording import in_full
from homeward.follow_through import tools
from homeward.follow_through.corrections import corrections
from homeward.follow_through.duties import duties_in, for_a_person
from homeward.follow_through.identity import earlier_items
from homeward.follow_through.tools import Tool, why_barred
from schemas.amendments import StoredAmendment
from schemas.answers import StoredAnswer
from schemas.execution import Duty, ExecutionPlan, Step, WritePermissions
from schemas.following import Following, Item
from schemas.snapshot import Snapshot
from schemas.stay import Version

NOTE, CARE_PLAN = "note", "care-plan"


def compile_plan(
    version: Version,
    snapshot: Snapshot,
    reach: WritePermissions,
    earlier: Sequence[Following] = (),
    amendments: Sequence[StoredAmendment] = (),
    answers: Sequence[StoredAnswer] = (),
) -> ExecutionPlan:
    """`earlier` are the stay's signed versions, oldest first. The worklist leads, so no fault can lose it."""
    duties = [
        *duties_in(version.plan, snapshot, earlier_items(earlier)),
        *corrections(version.audit, amendments),
    ]
    if reach.write_back and (barred := why_barred(tools.FILE_NOTE, reach)):
        what = f"The note cannot be filed. {barred[1]} Print the handoff, and file it by hand."
        duties.append(for_a_person(f"unfiled-{version.version}", "question", what))
    # A step's id reaches Temporal, so it is a number. A key is a hash of words, which could be guessed.
    listed = [tools.ADD_TO_WORKLIST.step(f"item-{n}", duty=duty) for n, duty in enumerate(duties, 1)]
    steps = list(listed)
    if not why_barred(tools.NOTIFY_TEAM, reach):
        steps.append(tools.NOTIFY_TEAM.step("notice", needs=[step.id for step in listed]))
    if not why_barred(tools.FILE_NOTE, reach):
        written = partial(handoff, version, snapshot, None, answers=answers, amendments=amendments)
        text = _as_text(written())
        # A plan that is signed again unchanged keeps its note, and the dates in it.
        is_unchanged = any(
            step.text == text for step, _ in _steps(earlier, tools.FILE_NOTE, "done", "unknown")
        )
        is_reopened = any(each.reopening and each.reopening.cause != "dependency" for each in earlier)
        if is_reopened and not is_unchanged:
            text = _as_text(written(is_replanned=True))
        steps += _note(text, reach, earlier)
    if _is_usable(tools.CREATE_CARE_PLAN, reach, earlier):
        steps += _care_plan(version, duties if _is_usable(tools.CREATE_TASK, reach, earlier) else [], earlier)
    return ExecutionPlan(server=reach.server, steps=[*steps, tools.READ_CHART.step("read-chart")])


def goes_on(item: Item) -> bool:
    """Whether an item counts for a later version that asks for the same."""
    return item.state != "dropped" and not item.repeat


def _is_usable(tool: Tool, reach: WritePermissions, earlier: Sequence[Following]) -> bool:
    """One that failed for this stay is not tried again: the worklist does its job."""
    return not why_barred(tool, reach) and not any(_steps(earlier, tool, "failed"))


def _as_text(sections: dict[str, list[str]]) -> str:
    return "\n\n".join(
        "\n".join([title.upper(), *(f"- {line}" for line in lines)]) for title, lines in sections.items()
    )


def _note(text: str, reach: WritePermissions, earlier: Sequence[Following]) -> Iterator[Step]:
    filed = list(_steps(earlier, tools.FILE_NOTE, "done", "unknown"))
    last, reference = filed[-1] if filed else (None, None)
    if not (last and last.text == text and earlier[-1].ending != "voided"):
        # Neither Epic nor Oracle Health is known to take `relatesTo`, or a conditional create.
        replaces = reference if reach.creates["DocumentReference"] else None
        yield tools.FILE_NOTE.step(NOTE, text=text, code=reach.note_type, replaces=replaces)


def _care_plan(version: Version, duties: list[Duty], earlier: Sequence[Following]) -> Iterator[Step]:
    created = [reference for _, reference in _steps(earlier, tools.CREATE_CARE_PLAN, "done")]
    carried, tasks = _keys_with_a_task(earlier), tasks_made(earlier)
    yield tools.CREATE_CARE_PLAN.step(
        CARE_PLAN,
        text="\n".join(map(in_full, version.plan.actions)),
        replaces=created[-1] if created else None,
        carried_tasks=[tasks[duty.key] for duty in duties if duty.key in carried and duty.key in tasks],
    )
    for n, duty in enumerate(duties, 1):
        if duty.kind != "question" and duty.key not in carried:
            yield tools.CREATE_TASK.step(f"task-{n}", duty=duty, needs=[CARE_PLAN, f"item-{n}"])


def _keys_with_a_task(earlier: Sequence[Following]) -> set[str]:
    """Of the items that go on from a reopened version, and whose Task is or may be in the record."""
    if not earlier or earlier[-1].reopening is None:
        return set()
    made = {step.duty.key for step, _ in _steps(earlier, tools.CREATE_TASK, "done", "unknown") if step.duty}
    return {item.key for item in earlier[-1].items if goes_on(item) and item.key in made}


def tasks_made(signed: Sequence[Following]) -> dict[str, str]:
    """The latest Task in the record for each duty, by the duty's key."""
    made = _steps(signed, tools.CREATE_TASK, "done")
    return {step.duty.key: reference for step, reference in made if step.duty and reference}


def _steps(signed: Sequence[Following], tool: Tool, *states: str) -> Iterator[tuple[Step, str | None]]:
    for following in signed:
        for step in following.plan.steps:
            if (
                step.tool == tool.name
                and (result := following.results.get(step.id))
                and result.state in states
            ):
                yield step, result.reference
