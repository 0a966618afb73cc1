"""The Executor's order of work: which step is ready, and whether one may be tried again."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from schemas.execution import LedgerEntry, Step, StepResult
from schemas.following import Following


def runnable(following: Following) -> Iterator[tuple[Step, datetime | None]]:
    """Each unfinished step whose dependencies are done, with the time that it must wait for."""
    done = {step_id for step_id, result in following.results.items() if result.state == "done"}
    waits = {entry.step: entry.retry_at for entry in following.ledger}
    for step in following.plan.steps:
        is_withdrawn = step.effect == "outside_write" and following.state in ("replanning", "readmitted")
        if step.id not in following.results and done.issuperset(step.needs) and not is_withdrawn:
            yield step, waits.get(step.id)


def without_another_try(step: Step, ledger: Sequence[LedgerEntry], *, can_repeat: bool) -> StepResult | None:
    """The step's result, if it must not be tried now. Only a conditional create `can_repeat` safely."""
    tries = [entry for entry in ledger if entry.step == step.id]
    if (may_be_written(step, ledger) and not can_repeat) or len(tries) >= step.attempts:
        return failure(step, ledger, tries[-1].why or "The worker stopped before the reply was stored.")
    return None


def failure(step: Step, ledger: Sequence[LedgerEntry], why: str) -> StepResult:
    return StepResult(state="unknown" if may_be_written(step, ledger) else "failed", why=why)


def may_be_written(step: Step, ledger: Sequence[LedgerEntry]) -> bool:
    return any(entry.step == step.id and entry.outcome != "not_written" for entry in ledger)


def wait_after_next_try(step: Step, ledger: Sequence[LedgerEntry], first_wait: timedelta) -> timedelta:
    """From a first wait of five seconds, six tries span about an hour."""
    return first_wait * int(5 ** sum(entry.step == step.id for entry in ledger))
