"""The facts of an entry that a rule reads, and the name by which each is known in a finding."""

from homeward.auditor.drug_limits import FIELDS
from homeward.knowledge.entries.facts import Care, HarmfulWords, Limit, Treatment
from homeward.needs.need import name_of
from homeward.needs.subjects import FINDERS
from homeward.profile import Profile

EntryFact = Care | HarmfulWords | Limit | Treatment

_FIELDS = FIELDS | {
    "never-said": "never_say",
    "report-care": "care",
    **{f"{kind}-{field}": field for kind in FINDERS for field in ("care", "treatment")},
}


def field_of(rule: str, profile: Profile) -> str | None:
    """The list of facts that the rule reads in an entry, if it reads just one."""
    return _FIELDS.get(profile.rules[rule].check) if rule in profile.rules else None


def facts_of(rule: str, entry: str, profile: Profile) -> list[EntryFact]:
    field = field_of(rule, profile)
    subject, _, key = entry.partition(".")
    return list(getattr(getattr(profile.knowledge, subject)[key], field, [])) if field else []


def name(fact: EntryFact) -> str:
    """Words that each of its findings has."""
    return name_of(fact) if isinstance(fact, Care) else fact.why


def blocks(fact: EntryFact) -> bool:
    return fact.must if isinstance(fact, Care) else not fact.advise
