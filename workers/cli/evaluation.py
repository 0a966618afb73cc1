"""The `eval` command."""

import hashlib
import json
import sys
import time
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from homeward.clock import SYSTEM_CLOCK
from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.profile import Profile, build_profile, read_profile
from homeward.quality.ablation import table
from homeward.quality.ablation.figures import Ablation, Trial, row
from homeward.quality.ablation.rows import RowName, Rows
from homeward.quality.checklists.checklist import Checklist
from homeward.quality.checklists.files import read_checklists
from homeward.quality.checklists.marking import MarkedStay, mark
from homeward.quality.checklists.misses import misses
from homeward.reliability.judgement import MOST_REGENERATIONS
from homeward.services import snapshots
from schemas.draft import Author
from workers.cli.experiment import Experiment, Pick
from workers.cli.inputs import AsJson, Encounters, Paths, PlannerName, ProfileName, open_export
from workers.cli.terminal import emit, heading, note, out
from workers.planners import Planners
from workers.settings import Settings, read_settings


def evaluate(
    paths: Paths,
    encounter: Encounters = None,
    planner: PlannerName = None,
    profile: ProfileName = None,
    stays: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw this many. Default: all.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides which stays are drawn.")] = 0,
    checklist_paths: Annotated[
        list[Path] | None,
        typer.Option(
            "--checklists",
            metavar="PATH",
            help="A checklist, or a folder of them. Only stays that have one are drawn. May repeat.",
        ),
    ] = None,
    baseline: Annotated[bool, typer.Option(help="Measure a draft with no guidelines too.")] = True,
    last_row: Annotated[
        RowName,
        typer.Option(
            case_sensitive=False,
            metavar="ROW",
            help="Stop after this row: baseline, recall, regeneration, replay or cache.",
        ),
    ] = RowName.CACHE,
    minutes: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="N", help="Stop after this long, and report the stays that are finished."
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="For the work and the results. Use it again to resume."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before calling Claude.")] = False,
    as_json: AsJson = False,
) -> None:
    """Judge a planner's plans, and what guideline recall, regeneration, replay and the cache each add."""
    deadline = None if minutes is None else time.monotonic() + 60 * minutes
    rows = Rows(baseline, last_row)
    if not rows.names:
        raise InputError("--no-baseline with --last-row baseline leaves no row to measure.")
    checklists = read_checklists(checklist_paths or [])
    settings = read_settings(planner=planner, profile=profile)
    author, written = Planners(settings).chosen().author, read_profile(settings.profile)
    site = build_profile(written, settings.profile)
    with open_export(paths, site) as export:
        found = export.find_stays(site.source, encounter or [])
        if checklists:
            found = _with_a_checklist(found, encounter or [], checklists)
        drawn = dict(islice(_draw(export, site, found, seed), stays))
        if not drawn:
            raise InputError("None of these stays ends in a discharge, so there is nothing to measure.")
        limits = settings.replay_attempts, settings.local_max_tokens
        setup = [author.model_dump(), site.rule_set, *limits, sorted(drawn.values())]
        if rows != Rows():  # A folder from before rows could be chosen keeps its digest.
            setup.append(rows.names)
        folder = _claim(folder, settings, hashlib.sha256(json.dumps(setup).encode()).hexdigest()[:12])
        _announce(author, len(drawn), rows, settings, ask=not yes and sys.stdin.isatty())
        experiment = Experiment(folder, settings, author, site, written, export, list(drawn), rows, deadline)
        measured = experiment.run()
    marked = {name: _marked(trials, checklists, folder) for name, trials in measured.items()}
    ablation = Ablation(
        author=author,
        rule_set=site.rule_set,
        seed=seed,
        replay_attempts=settings.replay_attempts,
        calls_in_flight=settings.model_concurrency,
        rows=[
            row(name, trials, marked[name], is_a_model=bool(author.model))
            for name, trials in measured.items()
        ],
    )
    _write(ablation, folder)
    (emit if as_json else _show)(ablation)
    note(f"The table, the JSON and the plot are in {folder}, as ablation.md, ablation.json and ablation.png.")
    if checklists:
        (folder / "misses.txt").write_text(misses(marked), "utf-8")
        note("Beside them, misses.txt has each item that was missed. It names the stays.")


def _with_a_checklist(
    found: dict[str, list[str]], named: list[str], checklists: Mapping[str, Checklist]
) -> dict[str, list[str]]:
    if without := set(named) - checklists.keys():
        raise InputError(f"Stays that --encounter names, and that have no checklist: {len(without)}.")
    kept = {owner: [stay for stay in stays if stay in checklists] for owner, stays in found.items()}
    ids = [stay for stays in kept.values() for stay in stays]
    if not ids:
        raise InputError('No checklist is for a stay in these files. Its "encounter" is an Encounter.id.')
    if len(set(ids)) < len(ids):
        raise InputError("Two patients have the same Encounter.id, so a checklist could be for either.")
    if not named and (absent := len(checklists) - len(ids)):
        note(f"Checklists left out, because their stay is not in these files: {absent}.")
    return kept


def _marked(trials: list[Trial], checklists: Mapping[str, Checklist], folder: Path) -> list[MarkedStay]:
    if not checklists:
        return []
    marked = []
    for trial in trials:
        if trial.encounter_id is None:
            raise InputError(f"{folder} is from a release that kept no plans to mark. Choose another --out.")
        marked.append(mark(checklists[trial.encounter_id], trial.plan, trial.audit))
    return marked


def _draw(
    export: Export, site: Profile, found: dict[str, list[str]], seed: int
) -> Iterator[tuple[Pick, str]]:
    """Live discharges with their digests, in an order that only the seed decides: 10 are the first of 50."""
    pairs = [(owner, stay) for owner, stays in found.items() for stay in stays]
    for owner, stay in sorted(pairs, key=lambda pair: hashlib.sha256(f"{seed}:{pair[1]}".encode()).digest()):
        (snapshot,) = snapshots.in_export(export, {owner: [stay]}, site.source, SYSTEM_CLOCK.now())
        if not snapshot.no_plan:
            yield Pick(owner, snapshot.patient_id, stay), snapshot.digest


def _claim(folder: Path | None, settings: Settings, setup: str) -> Path:
    """A folder holds one experiment, so that resuming cannot mix two."""
    folder = (folder or settings.data_dir / "eval" / setup).resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (marker := folder / "setup").exists():
            marker.write_text(setup)
        if marker.read_text() != setup:
            raise InputError(
                f"{folder} holds a run with other stays, rows, rules, prompts or model. Choose another --out."
            )
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from None
    return folder


def _announce(author: Author, stays: int, rows: Rows, settings: Settings, *, ask: bool) -> None:
    if author.model:
        least = stays * (rows.baseline + (RowName.RECALL in rows))
        most = least + stays * MOST_REGENERATIONS * (RowName.REGENERATION in rows)
        most += stays * settings.replay_attempts * (RowName.REPLAY in rows)
        expected = f"{least} to {most}" if most > least else least
        note(
            f"Expect {expected} calls to {author.model}, for {stays} stays. "
            "An unusable reply costs one more, and the cache row drafts its stay again."
        )
    if ask and author.planner == "claude":
        typer.confirm("They are billed. Go on?", abort=True, err=True)


def _write(ablation: Ablation, folder: Path) -> None:
    from homeward.quality.ablation.plot import plot  # Matplotlib is slow to import.

    (folder / "ablation.md").write_text(table.markdown(ablation), "utf-8")
    (folder / "ablation.json").write_text(ablation.model_dump_json(indent=1) + "\n", "utf-8")
    plot(ablation, folder / "ablation.png")


def _show(ablation: Ablation) -> None:
    """Turned on its side, to fit a terminal."""
    heading(f"{table.title(ablation)}. In brackets are 95% intervals.")
    columns = [table.cells(each) for each in ablation.rows]
    grid = Table("", *(each.name for each in ablation.rows), box=None, padding=(0, 1, 0, 0))
    grid.columns[0].min_width = 15
    for label in columns[0]:
        grid.add_row(label, *(cells[label] for cells in columns))
    out.print(grid)
