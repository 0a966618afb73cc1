"""The `homeward` command."""

import atexit
import gc
import io
import logging
import os
import signal
import sys

import typer

from homeward.errors import BusyError, InputError, RefusedError, whereabouts
from schemas.base import one_line
from workers import disk, logs
from workers.cli import (
    answering,
    demo,
    doctor,
    erase,
    evaluation,
    following,
    holds,
    keys,
    learning,
    login,
    offline,
    planning,
    quality,
    serve,
    stays,
    transitional_care,
    what_if,
    worklist,
)
from workers.settings import misspelt_settings

app = typer.Typer(
    help="Discharge plans from FHIR records: a Planner drafts, sourced rules audit, a clinician signs.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(planning.plan)
app.command("list")(stays.list_stays)
app.command()(stays.show)
app.command()(stays.review)
app.command()(answering.answer)
app.command()(answering.amend)
app.command("worklist")(worklist.list_items)
app.command()(worklist.tick)
app.command("item")(worklist.work_on_item)
app.command()(worklist.call)
app.command()(worklist.concern)
app.command("transitional-care")(transitional_care.list_records)
app.command("record")(transitional_care.record_date)
app.command()(holds.held)
app.command()(holds.settle)
app.command()(following.read)
app.command()(following.follow)
app.command()(following.replan)
app.command()(offline.snapshot)
app.command()(offline.audit)
app.command()(offline.rules)
app.command()(quality.replay)
app.command()(quality.metrics)
app.command()(learning.learn)
app.command()(learning.reasons)
app.command("what-if")(what_if.what_if)
app.command("eval")(evaluation.evaluate)
app.command()(serve.serve)
app.command()(serve.worker)
app.command()(serve.web)
app.command()(serve.listen)
app.command()(login.login)
app.command()(doctor.doctor)
app.command()(erase.erase)
app.add_typer(keys.app, name="keys")


def prepare_process() -> None:
    logs.configure(logging.WARNING)
    # Charts are millions of small objects with no cycles, so looking for cycles often only wastes time.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)  # The same holds for the last look, as the process ends.


def main() -> None:
    prepare_process()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a character that a chart has.
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Runs one command, and returns its exit code."""
    for name, meant in misspelt_settings().items():
        print(f"homeward: {one_line(name)} is no setting, and is ignored. Is it {meant}?", file=sys.stderr)
    try:
        return app(arguments or ["--help"], prog_name="homeward", standalone_mode=False) or 0
    except typer.Abort:
        return _fail(1, "stopped.")
    except typer.TyperException as error:
        return _fail(2, f"{one_line(error.format_message())} See --help.")
    except InputError as error:
        return _fail(2, one_line(str(error)))
    except (BusyError, RefusedError) as error:
        return _fail(2, f"{error}. `homeward doctor` checks each connection.")
    except Exception as error:  # Its message and traceback could show patient data.
        if isinstance(error, OSError) and error.errno in disk.FULL_OR_UNWRITABLE:
            return _fail(2, f"A disk is full or faulty: {error.strerror}. Mend that, then run this again.")
        place = f"{type(error).__name__} at {whereabouts(error)}"
        return _fail(70, f"stopped by {place}. Stored work is safe; run it again.")


def _fail(code: int, message: str) -> int:
    print(f"homeward: {message}", file=sys.stderr)
    return code
