"""Proposals for a rule that asks for what reviewers keep adding for one kind of patient."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_low
from typing import Any

from homeward.documents.learning_words import item_name, supported, trait_words
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.entries.topics import TOPICS
from homeward.knowledge.terminology.labs import LABS
from homeward.profile import Profile
from homeward.quality.reviews.differences import Item
from homeward.quality.reviews.evidence import TO_ADD, Pattern, patterns
from homeward.quality.reviews.lines import table
from homeward.quality.reviews.record import Record
from homeward.quality.reviews.recurring import Signed, is_addition
from schemas.learning import Proposal

# Homeward policy, for a visit or a call that reviewers add with no deadline.
_USUAL_DAYS = 14
_MOST_RIVALS = 3


def additions(records: Sequence[Record], profile: Profile, written: Mapping[str, Any]) -> Iterator[Proposal]:
    """What a rule already asked for is the Planner's lesson, and needs no second rule."""
    signed = Signed(records)
    added = Counter(each.item for each in signed.differences if is_addition(each) and not each.expected)
    # Tests that are added in the same stays are one panel.
    groups: dict[object, list[tuple[Item, Pattern]]] = defaultdict(list)
    for item in sorted((item for item, count in added.items() if count >= TO_ADD.stays), key=str):
        if item.kind == "medicine" and "+" in (item.about or ""):
            continue  # A rule asks for one of its drugs, and cannot ask for a combination.
        for pattern in patterns(signed.additions(item, even_if_expected=False), TO_ADD):
            if not any(_asks_for(rule_id, item, pattern.when, profile) for rule_id in profile.rules):
                key = (pattern.when, pattern.support.stays) if item.kind == "test" else (pattern.when, item)
                groups[key].append((item, pattern))
    for group in groups.values():
        items, pattern = [item for item, _ in group], group[0][1]
        yield _proposal(items, pattern, _deadline(records, items[0], pattern.when), written)


def _asks_for(rule_id: str, item: Item, when: str, profile: Profile) -> bool:
    """Whether the site has adopted it, in whatever words, or has switched it off to decline it."""
    rule = profile.rules[rule_id]
    return rule_id == _rule_id(item, when) or (rule.when == [when] and item.about in rule.tests)


def _rule_id(item: Item, when: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"site {item.kind} {item.about or ''} if {when}")


def _deadline(records: Sequence[Record], item: Item, when: str) -> int | None:
    days = [
        each.days
        for record in records
        if record.signature and when in record.signature.traits
        for each in record.signature.differences
        if each.item == item and each.change == "added" and each.days
    ]
    return math.ceil(median_low(days)) if days else None


def _proposal(items: list[Item], pattern: Pattern, days: int | None, written: Mapping[str, Any]) -> Proposal:
    first, who = items[0], trait_words(pattern.when)
    what = item_name(*first)
    if len(items) > 1:
        what = f"tests of {', '.join(LABS[item.about or ''].label for item in items)}"
    warnings = []
    if pattern.rivals:
        rivals = ", or who ".join(map(trait_words, pattern.rivals[:_MOST_RIVALS]))
        warnings.append(
            f"The same stays fit a patient who {rivals}. Check that the lines name the true reason."
        )
    if first.kind == "medicine":
        warnings.append(
            "It knows no contraindication. The audit only suggests it, and no Planner prescribes it."
        )
    if days is None and first.kind in ("visit", "call", "test"):
        warnings.append(f"Reviewers gave no deadline, so {_USUAL_DAYS} days is a guess.")
    rule_id = _rule_id(first, pattern.when)
    fields = {
        "says": f"For a patient who {who}, the plan has {what}.",
        "source": "This site's reviewers",
        "severity": "advise",
        "when": pattern.when,
        "in_hospice": pattern.when
        in ("going to hospice", "has end-of-life-care", "treated for end-of-life-care"),
        **_check(items, days or _USUAL_DAYS),
    }
    elsewhere = f"For other patients they added it in {pattern.taken_elsewhere} of {pattern.elsewhere}."
    return Proposal(
        proposal_id=f"add-{rule_id}",
        kind="add",
        rule=rule_id,
        when=pattern.when,
        title=f"Ask for {what}, for a patient who {who}",
        why=f"Where the draft lacked it, it was added {supported(pattern.support)}. {elsewhere}",
        support=pattern.support,
        warnings=warnings,
        lines=table(("rules", rule_id), fields, warnings, written),
    )


def _check(items: list[Item], days: int) -> dict[str, Any]:
    """The patient's words come from the terminology, and never from a reviewer."""
    kind, about = items[0].kind, items[0].about or ""
    if kind == "visit":
        specialty = SPECIALTIES[about]
        return {
            "check": "visit",
            "words": specialty.words.pattern,
            "within_days": days,
            "owner": specialty.owner,
            "write": f"See {specialty.who} within {{days}}.",
        }
    if kind == "call":
        write = "A nurse will phone you within {days} to ask how you are."
        return {"check": "call", "within_days": days, "owner": "transitions nurse", "write": write}
    if kind == "test":
        return {"check": "test", "tests": [item.about for item in items], "within_days": days}
    if kind == "teaching":
        return {"check": "teach", "words": TOPICS[about].words.pattern, "write": TOPICS[about].say}
    return {"check": "include", "drugs": about}
