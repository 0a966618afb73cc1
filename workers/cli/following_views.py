"""The worklist and a stay's follow-through, for a person at a terminal."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from rich.text import Text

from homeward.documents.held import DO_NOT_PHONE
from homeward.documents.progress import (
    EMERGENCY_ADVICE,
    STATES,
    deadline,
    flag_of,
    for_staff,
    side_effects,
    standing_of,
)
from schemas.calls import CallQuestion
from schemas.execution import Duty
from schemas.following import Following, Item, Punctuality
from schemas.lists import ListedItem
from workers.cli.terminal import hanging, heading, out
from workers.cli.times import site_zone

_STYLES = {"overdue": "bold red", "not done": "red", "done": "green", "dropped": "dim"}


def show_worklist(items: Sequence[ListedItem], figures: Punctuality, now: datetime) -> None:
    zone = site_zone()
    hanging((_label(item, now), _line(item, zone, _whose(item))) for item in items)
    rate = figures.on_time_rate
    punctual = (
        f" Closed on time: {figures.on_time} of {figures.counted} ({rate:.0%})." if rate is not None else ""
    )
    out.print(f"\nShown: {len(items)}. In all, {figures.open} open and {figures.overdue} overdue.{punctual}")
    if figures.open:
        out.print("`homeward tick NUMBER --reviewer NAME` closes an item.")


def show_item(item: Item, now: datetime) -> None:
    hanging([(_label(item, now), _line(item, site_zone()))])
    if item.urgency == "emergency" and item.state == "open":
        out.print(EMERGENCY_ADVICE, style="bold red")


def show_script(script: Sequence[CallQuestion]) -> None:
    hanging((Text(question.id, style="bold"), question.ask) for question in script)
    out.print("\nRecord it with --answer ID=yes, ID=no or ID=not_asked for each question.")
    out.print("If nobody answers: `homeward item NUMBER attempt --reviewer NAME`.")


def show_following(following: Following, now: datetime, *, in_full: bool = False) -> None:
    heading(f"After the signature, version {following.version}")
    out.print(following.summary or STATES[following.state])
    if following.behind:
        out.print("Over half of the items that have come due are overdue.", style="bold red")
    if following.unread:
        out.print(f"The chart was not read in full, last time: {following.unread}.", style="yellow")
    zone = site_zone()
    if following.began_at:
        hanging((_label(item, now), _line(item, zone)) for item in following.items)
    else:
        is_replanned = following.replans > 0
        hanging((duty.kind, _line(duty, zone, is_replanned=is_replanned)) for duty in following.plan.duties)
    for effect in side_effects(following):
        hanging([("outside", Text.assemble(effect.words, (f" {effect.outcome or ''}", "bold")))])
        if in_full and effect.text:
            hanging([(" " * 7, Text(effect.text, style="dim"))])
    if not any(step.effect == "outside_write" for step in following.plan.steps):
        out.print("  Nothing is written to the hospital's record.", style="dim")
    if following.state == "not_followed":
        out.print(f"  homeward follow {following.stay_id} --reviewer NAME [--from-now]", soft_wrap=True)


def _label(item: Item, now: datetime) -> Text:
    standing = standing_of(item, now)
    return Text.assemble((f"{item.item_id:>4} ", "bold"), (standing, _STYLES.get(standing, "")))


def _whose(item: ListedItem) -> str:
    phone = DO_NOT_PHONE if item.contact.death_is_reported else item.contact.phone
    at_hand = [phone, item.contact.language] if item.kind in ("call", "concern") else []
    return ", ".join(filter(None, [item.banner.name or item.patient_id, f"stay {item.stay_id}", *at_hand]))


def _line(duty: Duty, zone: tzinfo | None, whose: str | None = None, *, is_replanned: bool = False) -> Text:
    aside = [whose, duty.owner or "no owner", deadline(duty, zone, is_replanned=is_replanned)]
    flag = None
    if isinstance(duty, Item):
        flag = flag_of(duty)
        latest = duty.log[-1].words if duty.log and duty.state == "open" else None
        aside += [duty.assignee and f"with {duty.assignee}", duty.closed_by and f"closed by {duty.closed_by}"]
        aside += [duty.note, latest]
    words = (f"\n{'; '.join(filter(None, aside))}", "dim")
    return Text.assemble((f"{flag}: " if flag else "", "bold red"), for_staff(duty), words)
