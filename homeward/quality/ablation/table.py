"""The ablation as a Markdown page."""

from homeward.quality.ablation.figures import Ablation, Row
from homeward.quality.checklists.totals import ChecklistTotals, Tally
from homeward.reliability.intervals import Estimate


def title(ablation: Ablation) -> str:
    author = ablation.author
    who = f"{author.model} ({author.planner})" if author.model else f"The {author.planner} planner (no model)"
    return f"{who}, on {ablation.rows[0].n} stays"


def cells(row: Row) -> dict[str, str]:
    return {
        "n (with a plan)": f"{row.n} ({row.with_a_plan})",
        **(_checklist_cells(row.checklists) if row.checklists else {}),
        "Coverage, %": _cell(row.coverage, 0, 100),
        "Pass the full audit, %": _cell(row.pass_rate, 0, 100),
        "Blocking faults a plan": _cell(row.blocking_faults, 1),
        "Covered, yet with a blocking fault": f"{row.covered_but_faulty} of {row.covered}",
        "Brier": _cell(row.brier, 2),
        "ECE": _cell(row.ece, 2),
        "High-confidence misses, %": _cell(row.high_confidence_misses, 0, 100),
        "Calls a stay": _cell(row.calls, 1),
        "Tokens a stay, thousands": _cell(row.tokens, 1, 0.001),
        "Seconds a stay": _cell(row.seconds, 0),
    }


def _checklist_cells(totals: ChecklistTotals) -> dict[str, str]:
    sound = {"Sound, yet not green": f"{totals.sound_but_stopped} of {totals.sound}"}
    return {
        "Items met": _tally(totals.met),
        "Items met by the Planner alone": _tally(totals.met_by_planner),
        "Grave items missed": _tally(totals.grave_misses),
        "Green, yet with a grave miss": f"{totals.green_with_a_grave_miss} of {totals.green}",
        **(sound if totals.sound else {}),
        "Quiet items left quiet": _tally(totals.quiet),
        "Questions a stay": _cell(totals.questions, 1),
        "Questions, median stay": f"{totals.median_questions:g}",
    }


def _tally(tally: Tally) -> str:
    return f"{tally.count} of {tally.of}, {_cell(tally.share, 0, 100, unit='%')}" if tally.of else "-"


def markdown(ablation: Ablation) -> str:
    columns = ["", *cells(ablation.rows[0])]
    table = [columns, ["---"] * len(columns), *([row.name, *cells(row).values()] for row in ablation.rows)]
    setup = (
        f"Prompt {ablation.author.prompt_version}, rule set {ablation.rule_set}, seed {ablation.seed}, "
        f"replay attempts {ablation.replay_attempts}, calls in flight {ablation.calls_in_flight}."
    )
    lines = [f"# {title(ablation)}", "", setup, "In brackets are 95% intervals.", ""]
    return "\n".join([*lines, *(f"| {' | '.join(line)} |" for line in table), ""])


def _cell(estimate: Estimate | None, decimals: int, scale: float = 1, unit: str = "") -> str:
    if estimate is None:
        return "-"
    value, low, high = (f"{figure * scale:.{decimals}f}" for _, figure in estimate)
    return f"{value}{unit} ({low}\u2013{high})"
