"""The quality page's charts, as PNG. No series is told from another by colour alone."""

import io
import threading
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from homeward.quality.metrics import Metrics
from schemas.learning import YellowCause
from schemas.trends import Day

_LANES = {"green": ("#2f7d4f", ""), "yellow": ("#e9b949", ".."), "red": ("#b3261e", "///")}
_INK, _PALE = "#17537a", "#a9c7db"
_ONE_AT_A_TIME = threading.Lock()  # Matplotlib's fonts are not thread-safe.


def picture(draw: Callable[..., None], *data: object) -> str:
    """A `data:` URL."""
    with _ONE_AT_A_TIME:
        figure = Figure(figsize=(5.6, 3.1), layout="constrained")
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes, *data)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside upper center", ncols=3, frameon=False)
        figure.savefig(png := io.BytesIO(), format="png", dpi=150)
    return f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"


def lanes(axes: Axes, days: Sequence[Day]) -> None:
    below = [0] * len(days)
    for lane, (colour, hatch) in _LANES.items():
        counts = [getattr(day, lane) for day in days]
        axes.bar(
            _dates(axes, days), counts, bottom=below, label=lane, color=colour, hatch=hatch, edgecolor="white"
        )
        below = [sum(pair) for pair in zip(below, counts, strict=True)]
    _count_stays(axes, max(below))


def buffer(axes: Axes, days: Sequence[Day]) -> None:
    axes.plot(_dates(axes, days), [day.buffered for day in days], color=_INK, marker=".", clip_on=False)
    _count_stays(axes, max(day.buffered for day in days))


def why_yellow(axes: Axes, causes: Sequence[YellowCause]) -> None:
    places, failed = range(len(causes)), [each.failed for each in causes]
    unknown = [each.unknown for each in causes]
    axes.barh(places, failed, color=_INK, label="failed")
    axes.barh(
        places, unknown, left=failed, color=_PALE, hatch="..", edgecolor="white", label="could not tell"
    )
    axes.set_yticks(places, [each.rule or "no usable draft" for each in causes], parse_math=False)
    axes.set(xlabel="stays", ylim=(max(len(causes), 5) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def reliability(axes: Axes, metrics: Metrics) -> None:
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for label, calibration, marker in (
        ("covered", metrics.against_coverage, "o"),
        ("passed the audit", metrics.against_verdict, "s"),
        ("approved", metrics.against_reviewers, "^"),
    ):
        if calibration:
            points = [(each.confidence, each.observed) for each in calibration.bins]
            axes.plot(*zip(*points, strict=True), marker=marker, label=label, clip_on=False)
    axes.set(xlabel="stated confidence", ylabel="share of drafts", xlim=(0, 1), ylim=(0, 1))


def drift(axes: Axes, baseline: Mapping[str, int], lately: Mapping[str, int]) -> None:
    kinds = sorted({*baseline, *lately})
    for shift, label, counts, colour in ((-0.2, "baseline", baseline, _PALE), (0.2, "since", lately, _INK)):
        shares = [counts.get(kind, 0) / (sum(counts.values()) or 1) for kind in kinds]
        axes.bar([place + shift for place in range(len(kinds))], shares, 0.4, label=label, color=colour)
    axes.set_xticks(range(len(kinds)), [kind.replace("_", "-") for kind in kinds])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(ylabel="share of actions")


def _dates(axes: Axes, days: Sequence[Day]) -> list[float]:
    places: list[float] = [date2num(day.day) for day in days]  # type: ignore[no-untyped-call]
    axes.set_xticks(places[::-7])
    axes.xaxis.set_major_formatter(DateFormatter("%b %-d"))  # type: ignore[no-untyped-call]
    return places


def _count_stays(axes: Axes, most: int) -> None:
    axes.set(ylabel="stays", ylim=(0, max(most, 1) * 1.05))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
