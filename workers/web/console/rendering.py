"""Templates. Everything that they are given is escaped."""

import secrets
from datetime import datetime, timedelta, tzinfo
from functools import cache, partial
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from homeward.chart import text
from homeward.chart.medicines import listing_text
from homeward.documents import (
    care_record,
    evidence,
    handoff,
    held,
    learning_words,
    notes,
    outcome_words,
    progress,
    staff_wording,
    thresholds,
    wording,
)


def render(request: Request, template: str, status: int = 200, /, **shown: Any) -> HTMLResponse:
    session = getattr(request.state, "session", None)
    shown["untold"] = getattr(request.state, "untold", None)
    site = request.app.state.site
    shown["launch"] = session.caller.launch if session else None
    shown["units_claim"] = site.settings.oidc_units_claim
    page = templates(site.profile.time_zone).get_template(f"{template}.html")
    now = site.homeward.clock.now()
    return HTMLResponse(page.render(session=session, now=now, path=request.url.path, **shown), status)


def _clock(at: datetime, zone: tzinfo | None) -> str:
    return f"{at.astimezone(zone):%b %-d, %Y, %H:%M %Z}"


def _span(length: timedelta) -> str:
    minutes = int(abs(length).total_seconds() // 60)
    if minutes < 90:
        return f"{minutes} min"
    if minutes < 48 * 60:
        return f"{minutes // 60} h"
    return f"{round(minutes / (24 * 60))} days"


@pass_context
def _waited(page: Context, since: datetime) -> str:
    return _span(page["now"] - since)


@pass_context
def _from_now(page: Context, at: datetime) -> str:
    ahead = at - page["now"]
    return f"in {_span(ahead)}" if ahead > timedelta() else f"{_span(ahead)} ago"


@cache
def templates(zone: tzinfo | None) -> Environment:
    """One set for each zone, since a macro cannot see what its page was given."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "clock": partial(_clock, zone=zone),
        "threshold": thresholds.in_words,
        "diagnosis": text.describe_diagnosis,
        "day": lambda at: f"{at:%b %-d, %Y}",
        "from_now": _from_now,
        "waited": _waited,
    }
    environment.globals |= {
        "zone": zone,
        "wording": wording,
        "form_id": lambda: secrets.token_hex(8),
        "held": held,
        "notes": notes,
        "care_words": care_record,
        "outcome_words": outcome_words,
        "learning_words": learning_words,
        "progress": progress,
        "chart_text": text,
        "listing_text": listing_text,
        "allergies": staff_wording.allergies,
        "gaps": handoff.gaps,
        "value_of": evidence.value_of,
    }
    return environment
