"""The catalogue for people to read."""

from collections.abc import Iterator

from homeward.knowledge.rules.catalogue import Rule
from homeward.profile import Profile
from schemas.audit import Severity
from schemas.base import Contract

_PREFACE = """\
# Rules

`homeward rules --markdown` writes this page from the catalogue. To add, change or switch off a rule, see
[profiles.md](profiles.md).

**A model compiled these rules, and no clinician has reviewed them.**
Check each against its source before you rely on it.

A `block` rule decides the verdict, and an `advise` rule never does.
A rule for adults never passes a child, and gives `unknown` where it finds its hazard.

| Grade | Where the fact was read |
| --- | --- |
| A | In the publisher's text, a copy of the label or a journal's table. |
| B | Only in someone else's quotation of the source. |
| local | Nowhere: it is Homeward's policy, or a site's. |
"""


class Entry(Contract):
    rule: str
    severity: Severity
    says: str
    threshold: str
    applies_to: str
    grade: str
    source: str


def entries(profile: Profile) -> Iterator[Entry]:
    for rule in profile.active_rules:
        fields = rule.model_dump(include={"severity", "says", "grade", "source"})
        yield Entry(rule=rule.id, threshold=rule.threshold, applies_to=_applies_to(rule), **fields)


def rulebook(profile: Profile) -> str:
    lines = [_PREFACE]
    for severity, title in (("block", "Rules that block"), ("advise", "Rules that advise")):
        lines += [f"## {title}\n", "| Rule | Says | Threshold | For | Grade | Source |", "| --- " * 6 + "|"]
        for entry in entries(profile):
            cells = (entry.says, entry.threshold, entry.applies_to, entry.grade, entry.source)
            if entry.severity == severity:
                lines.append(f"| `{entry.rule}` | {' | '.join(map(_cell, cells))} |")
        lines.append("")
    return "\n".join(lines)


def _applies_to(rule: Rule) -> str:
    return ("all ages" if rule.all_ages else "adults") + ("" if rule.in_hospice else ", not in hospice")


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("<", "&lt;").replace(" | ", "<br>").replace("|", "\\|")
