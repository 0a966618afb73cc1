"""The Temporal workers and the chores, beside a client."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from temporalio.client import Client
from temporalio.worker import Worker

from activities.context import Context
from activities.escalation import EscalationActivities, Sender
from activities.events import EventActivities
from activities.follow_through.executor import ExecutorActivities
from activities.follow_through.observer import ObserverActivities
from activities.follow_through.record_update import RecordActivities
from activities.interceptor import ActivityInterceptor
from activities.notices import NoticeActivities
from activities.replay.drain import ReplayActivities
from activities.stay.chart import ChartActivities
from activities.stay.critic import CriticActivities
from activities.stay.editing import EditActivities
from activities.stay.failures import FailureActivities
from activities.stay.inbox import InboxActivities
from activities.stay.live_chart import LiveChartActivities
from activities.stay.looks import LookActivities
from activities.stay.note_reading import NoteActivities
from activities.stay.planning import PlanningActivities
from activities.stay.replay_candidate import CandidateActivities
from activities.stay.requests import RequestActivities
from activities.stay.review import ReviewActivities
from activities.stay.signing import SigningActivities
from activities.stay.voiding import CourseActivities
from homeward.clock import SYSTEM_CLOCK, Clock
from homeward.events.resolver import Resolver
from homeward.fhir.slots import Priority
from homeward.notices.escalation import Channels
from homeward.profile import load_profile, read_profile
from homeward.quality.ablation.aids import PlanningAids
from homeward.services import learning
from homeward.services.planning import request_under
from homeward.store import charts, site_profile
from schemas.escalation import Channel
from workers import event_intake, hospital, messaging, prometheus, temporal
from workers.chart_slots import ChartSlots
from workers.chores import Chore, repeat
from workers.client import Connected, connected
from workers.planners import Planners
from workers.schedule import keep_replay_schedule
from workers.second_core import SecondCore
from workers.servers import Servers
from workers.settings import Settings, site_profile_name
from workers.sweeper import Sweeper
from workers.waits import Waits
from workers.watch import Watch
from workflows.critique import CritiqueWorkflow
from workflows.delayed_request import DelayedRequestWorkflow
from workflows.discharge_plan import DischargePlanWorkflow
from workflows.escalation import DigestWorkflow, EscalationWorkflow
from workflows.event_retry import EventRetryWorkflow
from workflows.follow_through import FollowThroughWorkflow
from workflows.notice import NoticeWorkflow
from workflows.record_update import RecordUpdateWorkflow
from workflows.replay import ReplayWorkflow

WORKFLOWS = [
    DischargePlanWorkflow,
    FollowThroughWorkflow,
    ReplayWorkflow,
    CritiqueWorkflow,
    DelayedRequestWorkflow,
    EventRetryWorkflow,
    NoticeWorkflow,
    EscalationWorkflow,
    DigestWorkflow,
    RecordUpdateWorkflow,
]

_TIME_TO_FINISH = timedelta(seconds=3)
_COUNT_REVIEWS_SECONDS = 300
_HOUR_SECONDS = 3_600
_SIGNERS_AT_ONCE = 10
_EVENT_RETRIES_AT_ONCE = 1
_NOTICES_AT_ONCE = 10
_SWEEPS_IN_A_ROUND = 2


@asynccontextmanager
async def working(
    settings: Settings,
    servers: Servers,
    planners: Planners,
    *,
    aids: PlanningAids | None = None,
    resident: bool = False,
    drafts: bool = True,
    clock: Clock = SYSTEM_CLOCK,
) -> AsyncIterator[Connected]:
    """Only a `resident` worker replays and takes up events: a passing command must not plan other stays.

    Nor does one that asks for no `drafts` take other stays' model calls, which it would cut off as it ends.
    """
    metrics_address = prometheus.address(settings) if resident else None
    async with connected(settings, servers, metrics_address, clock) as homeward, AsyncExitStack() as stack:
        site_profile_id = await _site_profile(homeward, resident=resident)
        second_core = stack.enter_context(closing(SecondCore()))
        context = context_for(homeward, settings, planners, aids, site_profile_id)
        context = replace(context, on_second_core=second_core.run)
        client = homeward.workflows.temporal

        def keep_doing(chores: Mapping[str, Chore], every_seconds: float) -> None:
            stack.callback(asyncio.create_task(repeat(chores, every_seconds)).cancel)

        workers = [_workflow_worker(client, context, settings, settings.task_queue, WORKFLOWS)]
        if drafts:
            workers += [_model_worker(client, context, settings, planner) for planner in planners.reachable]
        workers += _outside_workers(homeward, context, settings)
        if resident:
            replay_queue = await keep_replay_schedule(client, settings)
            workers.append(_workflow_worker(client, context, settings, replay_queue, [ReplayWorkflow]))
            resolver = await _resolver(homeward, settings, planners, Priority.NEW_EVENTS)
            of_old_events = await _resolver(homeward, settings, planners, Priority.BACKGROUND)
            retry = EventActivities(context, of_old_events).retry_event
            workers.append(
                _activity_worker(client, homeward.workflows.events_queue, [retry], _EVENT_RETRIES_AT_ONCE)
            )
        if resident and settings.can_tell_anyone:
            workers.append(_escalation_worker(homeward, context, settings))
        for worker in workers:
            await stack.enter_async_context(worker)

        sweeper = Sweeper(homeward.db, homeward.workflows, settings, planners)
        keep_doing(sweeper.chores(resident=resident), settings.sweep_seconds)
        retention = timedelta(days=settings.chart_retention_days)
        keep_doing({"delete old charts": partial(charts.drop_unused, homeward.db, retention)}, _HOUR_SECONDS)
        if resident:
            intake = event_intake.Intake(resolver, homeward.workflows)
            keep_doing({"take up events": intake.take_up_events}, event_intake.EVERY_SECONDS)
            for look_up in (
                partial(intake.look_up_events, "oldest"),
                partial(intake.look_up_events, "newest"),
            ):
                keep_doing({"look up events": look_up}, event_intake.LOOK_UP_EVERY_SECONDS)
            if homeward.fhir:
                looking = partial(sweeper.ask_for_looks, resolver.request.profile_id)
                keep_doing({"look at charts": looking}, settings.sweep_seconds)
            gauges = prometheus.Gauges(homeward, settings, temporal.runtime(metrics_address).metric_meter)
            keep_doing({"refresh the metrics": gauges.refresh}, prometheus.REFRESH_SECONDS)
            keep_doing({"count reviews": partial(learning.catch_up, homeward)}, _COUNT_REVIEWS_SECONDS)
            watch = Watch(homeward.db, settings)
            checks: dict[str, Chore] = {
                "refresh the readiness": gauges.refresh_readiness,
                "check the disk": watch.check_disk,
                "count waiting events": watch.check_events,
            }
            keep_doing(checks, settings.sweep_seconds)
        yield homeward


def context_for(
    homeward: Connected,
    settings: Settings,
    planners: Planners,
    aids: PlanningAids | None = None,
    site_profile_id: int | None = None,
) -> Context:
    return Context(
        db=homeward.db,
        workflows=homeward.workflows,
        planner_for=planners.build,
        model_for=planners.model,
        queue_for=planners.queue_for,
        draft_attempts=settings.model_attempts,
        reminders=settings.reminders,
        replay_limits=settings.replay_limits,
        aids=aids or PlanningAids(),
        chart_queue=f"{settings.task_queue}-fhir",
        signing_queue=f"{settings.task_queue}-fhir-signing",
        takes_typed_names=settings.takes_typed_reviewers,
        site_permissions=hospital.site_permissions(settings),
        deadlines=settings.deadlines,
        retry_wait=settings.retry_wait,
        note_reader=planners.note_reader(),
        site_profile_id=site_profile_id,
    )


async def _site_profile(homeward: Connected, *, resident: bool) -> int | None:
    """A resident worker records it, since a command with other settings may be the one that signs."""
    profile_id = None
    if name := site_profile_name():
        load_profile(name)  # One with an error must not become the site's.
        profile_id = await charts.save_profile(homeward.db, Path(name).stem, read_profile(name))
    if resident:
        await site_profile.record(homeward.db, profile_id)
    return profile_id


async def _resolver(
    homeward: Connected, settings: Settings, planners: Planners, priority: Priority
) -> Resolver:
    profile = load_profile(settings.profile)
    return Resolver(
        homeward.db,
        homeward.fhir.with_share(priority) if homeward.fhir else None,
        profile.source,
        await request_under(homeward, settings.profile, planners.chosen().author),
        debounce=timedelta(seconds=settings.debounce_seconds),
        retry_wait=settings.retry_wait,
        time_zone=profile.time_zone,
    )


def _workflow_worker(
    client: Client, context: Context, settings: Settings, queue: str, workflows: Sequence[type]
) -> Worker:
    """With every activity that needs only Postgres."""
    inbox, chart = InboxActivities(context), ChartActivities(context)
    planning, review = PlanningActivities(context), ReviewActivities(context)
    replay, executor = ReplayActivities(context), ExecutorActivities(context)
    waits = Waits(timedelta(seconds=settings.heartbeat_seconds), settings.retry_seconds)
    return Worker(
        client,
        task_queue=queue,
        workflows=workflows,
        activities=[
            inbox.read_inbox,
            inbox.turn_down,
            inbox.signal_request,
            CourseActivities(context).follow_course,
            FailureActivities(context).give_up,
            chart.fetch_chart,
            chart.summarize,
            LookActivities(context).finish_look,
            RequestActivities(context).begin_planning,
            planning.draft_plan,
            planning.audit_plan,
            planning.route_plan,
            EditActivities(context).save_edit,
            review.reject_plan,
            review.remind,
            SigningActivities(context).sign_plan,
            replay.claim_batch,
            replay.draft_candidate,
            replay.offer_candidate,
            CandidateActivities(context).weigh_candidate,
            CriticActivities(context).do_without_critic,
            ObserverActivities(context).observe,
            executor.change_inside,
            executor.read_chart,
            executor.note_failure,
        ],
        interceptors=[ActivityInterceptor(), waits],
        max_concurrent_activities=20,
        max_concurrent_workflow_tasks=20,
        # How long a stay waits for a worker that has died, before another takes it.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
        graceful_shutdown_timeout=_TIME_TO_FINISH,
    )


def _model_worker(client: Client, context: Context, settings: Settings, planner: str) -> Worker:
    activities: list[Callable[..., Any]] = [
        PlanningActivities(context).draft_plan,
        ReplayActivities(context).draft_candidate,
        CriticActivities(context).criticize_plan,
        NoteActivities(context).read_notes,
    ]
    queue = context.queue_for(planner)
    return _activity_worker(
        client, queue, activities, settings.model_concurrency, settings.model_calls_per_second
    )


def _outside_workers(homeward: Connected, context: Context, settings: Settings) -> list[Worker]:
    """For the FHIR server and the webhook, where this process is set up to reach them."""
    client = homeward.workflows.temporal
    workers = []
    if homeward.fhir:
        executor = ExecutorActivities(context, homeward.fhir)
        fetch = LiveChartActivities(context, homeward.fhir).fetch_live_chart
        update = RecordActivities(context, homeward.fhir).update_record
        workers.append(
            Worker(
                client,
                task_queue=context.chart_queue,
                activities=[fetch, executor.read_chart, executor.write_outside, update],
                interceptors=[ActivityInterceptor()],
                tuner=ChartSlots(homeward.fhir.slots).tuner(),
                graceful_shutdown_timeout=_TIME_TO_FINISH,
            )
        )
        workers.append(_activity_worker(client, context.signing_queue, [fetch], _SIGNERS_AT_ONCE))
    if webhook := messaging.webhook(settings):
        send = NoticeActivities(context, webhook).send_notice
        workers.append(_activity_worker(client, homeward.workflows.notices_queue, [send], _NOTICES_AT_ONCE))
    return workers


def _escalation_worker(homeward: Connected, context: Context, settings: Settings) -> Worker:
    senders: dict[Channel, Sender] = {}
    if mail_server := messaging.mail_server(settings):
        senders["email"] = mail_server
    if webhook := messaging.webhook(settings):
        senders["webhook"] = webhook
    escalation = EscalationActivities(
        context,
        load_profile(settings.profile).escalation,
        Channels(webhook=webhook is not None, fallback=settings.email_to),
        senders,
        every_seconds=_SWEEPS_IN_A_ROUND * settings.sweep_seconds,
    )
    activities: list[Callable[..., Any]] = [escalation.gather_digests, escalation.send_digest]
    workflows = homeward.workflows
    return _activity_worker(workflows.temporal, workflows.escalation_queue, activities, _NOTICES_AT_ONCE)


def _activity_worker(
    client: Client,
    queue: str,
    activities: Sequence[Callable[..., Any]],
    at_once: int,
    per_second: float | None = None,
) -> Worker:
    return Worker(
        client,
        task_queue=queue,
        activities=activities,
        interceptors=[ActivityInterceptor()],
        max_concurrent_activities=at_once,
        max_task_queue_activities_per_second=per_second,
        graceful_shutdown_timeout=_TIME_TO_FINISH,
    )
