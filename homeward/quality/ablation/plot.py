"""The ablation as a picture: coverage beside the full audit, and a reliability diagram."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from homeward.quality.ablation.figures import Ablation, Row
from homeward.quality.ablation.table import title


def plot(ablation: Ablation, path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    figure.suptitle(title(ablation), parse_math=False)
    _rates(figure.add_subplot(1, 2, 1), ablation.rows)
    _reliability(figure.add_subplot(1, 2, 2), ablation.rows)
    figure.savefig(path, dpi=90)


def _rates(axes: Axes, rows: Sequence[Row]) -> None:
    series = {
        "all categories covered": [row.coverage for row in rows],
        "passes the full audit": [row.pass_rate for row in rows],
    }
    marked = [row.checklists for row in rows if row.checklists]
    items = {
        "checklist items met": [totals.met.share for totals in marked],
        "by the Planner alone": [totals.met_by_planner.share for totals in marked],
    }
    series |= {label: list(filter(None, shares)) for label, shares in items.items() if any(shares)}
    width = 0.8 / len(series)
    for number, (label, rates) in enumerate(series.items()):
        shift = (number + 0.5) * width - 0.4
        reach = [[rate.value - rate.low for rate in rates], [rate.high - rate.value for rate in rates]]
        places = [index + shift for index in range(len(rows))]
        axes.bar(places, [rate.value for rate in rates], width, yerr=reach, capsize=3, label=label)
    axes.set_xticks(range(len(rows)), [fill(row.name, 12) for row in rows], fontsize=9)
    axes.set(ylim=(0, 1.25), ylabel="share, with 95% interval")
    axes.legend(loc="upper center", ncols=2, fontsize=8)


def _reliability(axes: Axes, rows: Sequence[Row]) -> None:
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="perfect calibration")
    for row in rows:
        if bins := row.reliability.bins if row.reliability else None:
            x, y = [each.confidence for each in bins], [each.observed for each in bins]
            axes.scatter(x, y, [15 + 300 * each.n / row.n for each in bins], alpha=0.5, label=row.name)
    if not any(row.reliability for row in rows):
        axes.text(0.5, 0.2, "no model's confidence to score", ha="center")
    axes.set(xlabel="stated confidence (area: stays in the bin)", ylabel="share covered", title="Reliability")
    axes.set(xlim=(-0.07, 1.07), ylim=(-0.07, 1.07))
    axes.legend(fontsize=8, markerscale=0.5, loc="upper left", bbox_to_anchor=(1, 1))
