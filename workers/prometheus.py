"""Homeward's own gauges, served beside the worker's metrics by Temporal's SDK."""

import asyncio
import math
from collections.abc import Iterator

import structlog
from temporalio.common import MetricMeter

from homeward.metrics import Metrics, metrics
from homeward.store import arrivals, database, learning, notices, worklist
from workers.settings import Settings

REFRESH_SECONDS = 60

log = structlog.get_logger("homeward")


def address(settings: Settings) -> str | None:
    host = f"[{settings.metrics_host}]" if settings.metrics_host.version == 6 else settings.metrics_host
    return f"{host}:{settings.metrics_port}" if settings.metrics_port else None


async def publish(pool: database.Pool, meter: MetricMeter) -> None:
    """It also logs each warning, when it is new."""
    warned: set[tuple[str, str | None, str]] = set()
    while True:
        try:
            figures = [metrics(await learning.track(pool, each)) for each in await learning.authors(pool)]
            counts = await _counts(pool)
        except Exception as error:  # Nothing awaits this task, so it must outlive any fault.
            log.warning("metrics are stale", error=type(error).__name__)
        else:
            for name, value in counts.items():
                meter.create_gauge_float(f"homeward_{name}").set(math.nan if value is None else value)
            for each in figures:
                _set_gauges(meter, each)
            warnings = {(each.planner, each.model, warning) for each in figures for warning in each.warnings}
            for planner, model, warning in warnings - warned:
                log.warning(warning, planner=planner, model=model)
            warned = warnings
        await asyncio.sleep(REFRESH_SECONDS)


async def _counts(pool: database.Pool) -> dict[str, float | None]:
    items = await worklist.punctuality(pool)
    return {
        "unresolved_events": await arrivals.count_unresolved(pool),
        "undelivered_notices": await notices.count_unsent(pool),
        "open_items": items.open,
        "overdue_items": items.overdue,
        "items_on_time_rate": items.on_time_rate,
    }


def _set_gauges(meter: MetricMeter, figures: Metrics) -> None:
    author = {"planner": figures.planner, "model": figures.model or ""}
    for name, value, labels in _gauges(figures):
        meter.create_gauge_float(f"homeward_{name}").set(
            math.nan if value is None else value, author | labels
        )


def _gauges(figures: Metrics) -> Iterator[tuple[str, float | None, dict[str, str]]]:
    yield "buffer_size", figures.buffer_size, {}
    yield "drift_l1", figures.drift_l1, {}
    yield "lessons", len(figures.lessons.rules), {}
    yield "confidences_cluster", float(figures.confidences_cluster), {}
    for rule, overrides in figures.overrides.items():
        yield "override_rate", overrides.rate, {"rule": rule}
    calibrations = [({"drafts": "routed", "against": "reviewers"}, figures.against_reviewers)]
    for stage, summary in figures.stages.items():
        drafts = {"drafts": str(stage)}
        for name in ("episodes", "coverage_rate", "pass_rate", "high_confidence_miss_rate"):
            yield name, getattr(summary, name), drafts
        for category, rate in summary.coverage_by_category.items():
            yield "category_coverage_rate", rate, drafts | {"category": category}
        calibrations.append((drafts | {"against": "coverage"}, summary.against_coverage))
        calibrations.append((drafts | {"against": "verdict"}, summary.against_verdict))
    for labels, scores in calibrations:
        yield "brier", scores.brier if scores else None, labels
        yield "ece", scores.ece if scores else None, labels
