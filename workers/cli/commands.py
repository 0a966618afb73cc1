"""The commands, in the order of `--help`. Each is imported only when it is wanted."""

from importlib import import_module

import typer

_COMMANDS = {
    "demo": "demo.demo",
    "plan": "planning.plan",
    "list": "stays.list_stays",
    "show": "stays.show",
    "review": "stays.review",
    "answer": "answering.answer",
    "amend": "answering.amend",
    "worklist": "worklist.list_items",
    "tick": "worklist.tick",
    "item": "worklist.work_on_item",
    "call": "worklist.call",
    "concern": "worklist.concern",
    "transitional-care": "transitional_care.list_records",
    "record": "transitional_care.record_date",
    "held": "holds.held",
    "settle": "holds.settle",
    "read": "following.read",
    "follow": "following.follow",
    "replan": "following.replan",
    "snapshot": "offline.snapshot",
    "audit": "offline.audit",
    "rules": "rules.rules",
    "replay": "quality.replay",
    "metrics": "quality.metrics",
    "learn": "learning.learn",
    "reasons": "learning.reasons",
    "what-if": "what_if.what_if",
    "eval": "evaluation.evaluate",
    "serve": "serve.serve",
    "worker": "serve.worker",
    "web": "serve.web",
    "listen": "serve.listen",
    "login": "login.login",
    "doctor": "doctor.doctor",
    "erase": "erase.erase",
    "keys": "keys.app",
}


def app_for(first_argument: str | None) -> typer.Typer:
    """With only the command that is named. If none is, it has all, to list them or to suggest one."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_homeward)
    for name in [first_argument] if first_argument in _COMMANDS else _COMMANDS:
        module, _, attribute = _COMMANDS[name].partition(".")
        command = getattr(import_module(f"workers.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _homeward() -> None:
    """Discharge plans from FHIR records: a Planner drafts, sourced rules audit, a clinician signs."""
