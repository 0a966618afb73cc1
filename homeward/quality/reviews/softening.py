"""Proposals to make advice of a rule, or of one fact in an entry, that is nearly always overridden."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from homeward.documents.learning_words import entry_name, supported
from homeward.knowledge.entries.facts import Care
from homeward.knowledge.rules.catalogue import Rule
from homeward.profile import Profile
from homeward.quality.reviews import facts
from homeward.quality.reviews.evidence import TO_SOFTEN, Chance, one_for_each_patient, support
from homeward.quality.reviews.figures import one_response_each
from homeward.quality.reviews.lines import table
from homeward.quality.reviews.record import Firing, Record
from schemas.learning import Proposal, Support

_Asked = list[tuple[Record, Firing]]

# These ask only that something be arranged or taught. Any other check is taken to guard against harm.
_ARRANGING = ("visit", "call", "teach", "test", "care", "categories", "destination-known", "reading-level")
_GRAVE = (
    "This may guard against harm that should never happen{how}. As advice, it lets a plan with that hazard "
    "be green and be signed with no reason given. Frequent overrides can mean alert fatigue, and not a wrong "
    "rule. Have the medication safety committee read the reasons first, and prefer a narrower rule."
)


def softenings(records: Sequence[Record], profile: Profile, written: Mapping[str, Any]) -> Iterator[Proposal]:
    """The narrowest change comes first: a fact that is overridden says nothing of the rule that reads it."""
    by_rule: dict[str, _Asked] = defaultdict(list)
    for record in records:
        for firing in record.questions:
            # People stand by their own edits, which says nothing of what the rule catches in a draft.
            if firing.response not in ("open", "lapsed") and not firing.of_an_edit:
                by_rule[firing.rule].append((record, firing))
    for rule in profile.active_rules:
        if rule.severity != "block":
            continue
        by_fact: dict[tuple[str | None, str | None], _Asked] = defaultdict(list)
        for record, firing in by_rule[rule.id]:
            by_fact[firing.entry, firing.fact].append((record, firing))
        rest: _Asked = []
        for (entry, fact), asked in by_fact.items():
            found = _support(asked) if entry and fact else None
            if not (entry and fact and found):
                rest += asked
            elif proposal := _of_a_fact(rule, entry, fact, found, asked, profile, written):
                yield proposal
        if proposal := _of_a_rule(rule, rest, profile, written):
            yield proposal


def _support(asked: _Asked) -> Support | None:
    responses = one_response_each((record.stay_id, firing.response) for record, firing in asked)
    chances = [
        Chance(record.patient_id, firing.by or "", firing.response == "overridden")
        for record, firing in asked
        if firing.response == responses[record.stay_id]
    ]
    return support(one_for_each_patient(chances), TO_SOFTEN)


def _of_a_fact(
    rule: Rule,
    entry: str,
    name: str,
    found: Support,
    asked: _Asked,
    profile: Profile,
    written: Mapping[str, Any],
) -> Proposal | None:
    """A site's list replaces the built-in one, so the lines repeat the facts that stay as they are."""
    listed, field = facts.facts_of(rule.id, entry, profile), facts.field_of(rule.id, profile)
    softened = [fact for fact in listed if facts.name(fact) == name and facts.blocks(fact)]
    if not (softened and field):
        return None
    tables = []
    for fact in listed:
        fields = fact.model_dump(exclude_defaults=True) | {"source": fact.source}
        if fact in softened:
            fields |= {"must": False} if isinstance(fact, Care) else {"advise": True}
        tables.append(fields)
    subject, _, key = entry.partition(".")
    warnings = list(_warnings(rule, asked, profile))
    if len(softened) > 1:
        warnings.append(f"{len(softened)} facts in the list give this finding, and the lines soften each.")
    return Proposal(
        proposal_id=f"soften-{rule.id}-{hashlib.sha256(f'{entry} {name}'.encode()).hexdigest()[:8]}",
        kind="soften",
        rule=rule.id,
        entry=entry,
        title=f"Make advice of one fact about {entry_name(entry)}: {name.removesuffix('.')}",
        why=f"It was overridden {supported(found)}.",
        support=found,
        warnings=warnings,
        lines=table((subject, key), {field: tables}, warnings, written),
    )


def _of_a_rule(rule: Rule, asked: _Asked, profile: Profile, written: Mapping[str, Any]) -> Proposal | None:
    found = _support(asked)
    if found is None:
        return None
    warnings = list(_warnings(rule, asked, profile))
    ((commonest, count),) = Counter(firing.entry for _, firing in asked).most_common(1)
    is_widespread = _support([(record, firing) for record, firing in asked if firing.entry != commonest])
    # One entry, or one fact that a class of drugs shares, is no reason to silence all the others.
    ((fact, _),) = Counter(firing.fact for _, firing in asked).most_common(1)
    of_other_facts = _support([(record, firing) for record, firing in asked if firing.fact != fact])
    if facts.field_of(rule.id, profile) and not (is_widespread and of_other_facts):
        return None
    if commonest and not rule.drugs and not is_widespread:
        warnings.append(
            f"{count} of its {len(asked)} questions were about {entry_name(commonest)}, "
            "and the lines soften it for every patient."
        )
    return Proposal(
        proposal_id=f"soften-{rule.id}",
        kind="soften",
        rule=rule.id,
        title=f"Make advice of the rule {rule.id}: {rule.says.removesuffix('.')}",
        why=f"It was overridden {supported(found)}.",
        support=found,
        warnings=warnings,
        lines=table(("rules", rule.id), {"severity": "advise"}, warnings, written),
    )


def _warnings(rule: Rule, asked: _Asked, profile: Profile) -> Iterator[str]:
    high_alert = _high_alert(rule, asked, profile)
    is_about_a_drug = any(
        word in when for when in rule.when for word in ("takes", "starts", "adjusts", "stops")
    )
    if high_alert:
        yield _GRAVE.format(how=f", with a high-alert drug ({', '.join(high_alert[:3])})")
    elif is_about_a_drug or not rule.check.endswith(_ARRANGING) or rule.check in ("drug-care", "result-care"):
        yield _GRAVE.format(how="")
    if sum(firing.outcome == "unknown" for _, firing in asked) > len(asked) / 2:
        yield (
            "It mostly asks because the chart does not say. If the hospital has that data, sending or "
            "mapping it would end the questions and keep the check."
        )


def _high_alert(rule: Rule, asked: _Asked, profile: Profile) -> list[str]:
    """Those that it asked about, commonest first, or else those that it names."""
    entries = Counter(firing.entry or "" for _, firing in asked).most_common()
    met = [entry.removeprefix("drugs.") for entry, _ in entries if entry.startswith("drugs.")]
    named = sorted(rule.ingredients) if rule.drugs else []
    drugs = profile.knowledge.drugs
    return [key for key in met if drugs[key].high_alert] or [key for key in named if drugs[key].high_alert]
