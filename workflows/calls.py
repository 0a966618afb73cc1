"""The ways in which a workflow calls a step."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

In = TypeVar("In")
Out = TypeVar("Out")
Step = Callable[[Any, In], Awaitable[Out]]

# About ten minutes, which outlasts a database failover. After that the sweeper starts the work again.
_PATIENTLY = RetryPolicy(maximum_interval=timedelta(seconds=30), maximum_attempts=25)
_HEARTBEAT = timedelta(seconds=15)


async def quickly(step: Step[In, Out], argument: In) -> Out:
    """A local activity, which saves a round trip through the server."""
    return await workflow.execute_local_activity_method(
        step,
        argument,
        summary=step.__name__,
        start_to_close_timeout=timedelta(minutes=1),
        retry_policy=_PATIENTLY,
    )


async def slowly(step: Step[In, Out], argument: In) -> Out:
    return await workflow.execute_activity_method(
        step,
        argument,
        start_to_close_timeout=timedelta(minutes=10),
        heartbeat_timeout=_HEARTBEAT,
        retry_policy=_PATIENTLY,
    )


async def ask_planner(
    step: Step[In, Out],
    argument: In,
    *,
    queue: str,
    attempts: int,
    summary: str,
    wait: timedelta = timedelta(hours=12),
) -> Out:
    """`wait` is for a worker that can call this Planner to come free."""
    return await workflow.execute_activity_method(
        step,
        argument,
        task_queue=queue,
        summary=summary,
        schedule_to_start_timeout=wait,
        start_to_close_timeout=timedelta(hours=1),
        heartbeat_timeout=_HEARTBEAT,
        retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1), maximum_attempts=attempts),
    )


async def ask_hospital(step: Step[In, Out], argument: In, *, queue: str, person_waits: bool) -> Out:
    """With few attempts, because the stay's other work waits behind this."""
    return await workflow.execute_activity_method(
        step,
        argument,
        task_queue=queue,
        priority=Priority(priority_key=1 if person_waits else 3),
        schedule_to_start_timeout=timedelta(minutes=1 if person_waits else 15),
        start_to_close_timeout=timedelta(minutes=15),
        heartbeat_timeout=_HEARTBEAT,
        retry_policy=RetryPolicy(maximum_attempts=2 if person_waits else 3),
    )


def is_outage(error: ActivityError | ApplicationError) -> bool:
    cause = error.cause if isinstance(error, ActivityError) else error
    return not (isinstance(cause, ApplicationError) and cause.non_retryable)


def cause_of(error: ActivityError | ApplicationError) -> str:
    """Safe to store: `activities.guard` wrote it."""
    cause = error.cause if isinstance(error, ActivityError) else error
    return cause.message if isinstance(cause, ApplicationError) else "no worker finished the step in time"
