"""What results, cultures and reports ask of a plan: a recheck, a follow-up scan, a look at a culture."""

import re
from collections.abc import Iterator

from homeward.knowledge.entries.facts import Care
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.logic import Fact
from homeward.knowledge.terminology.result_words import describe_reading, on_day
from homeward.needs.infections import infections
from homeward.needs.levels import describe_level, first_reached, open_findings
from homeward.needs.need import Need, from_care

_CULTURE_REVIEW_DAYS = 3
_FAILED_SAMPLE_DAYS = 7


def rechecks(rule: Rule, case: Case, knowledge: Knowledge) -> Iterator[Need]:
    for result in case.snapshot.results:
        entry = knowledge.results[result.test or ""]
        recheck = first_reached(entry.rechecks, result, case)
        if recheck and result.test:
            care = Care(
                visit=recheck.visit,
                tests=[] if recheck.visit else [result.test, *recheck.with_tests],
                say=entry.say,
                within_days=recheck.within_days,
                owner=recheck.owner,
                must=recheck.must,
                source=recheck.source,
            )
            fact = describe_level(recheck, result)
            yield from_care(rule, result.test, fact.words, (fact,), care)
    yield from _repeats_of_unread(rule, case, knowledge)


def _repeats_of_unread(rule: Rule, case: Case, knowledge: Knowledge) -> Iterator[Need]:
    """The abnormal value that an unread result hides still wants its recheck."""
    for unread in case.snapshot.unread_results:
        entry, earlier = knowledge.results[unread.test], unread.earlier
        if (
            entry.say
            and earlier
            and any(level.holds_for(earlier) for level in entry.rechecks if not level.is_change)
        ):
            care = Care(
                tests=[unread.test], say=entry.say, within_days=_FAILED_SAMPLE_DAYS, owner="primary-care"
            )
            fact = Fact(
                f"{unread.name} was {describe_reading(earlier, '')}, and is now unknown", (unread.reference,)
            )
            yield from_care(rule, unread.test, fact.words, (fact,), care)


def report_follow_ups(rule: Rule, case: Case, knowledge: Knowledge) -> Iterator[Need]:
    """Where the report gives its own deadline, that stands."""
    for report, finding, entry in open_findings(case, knowledge):
        fact = Fact(f'{report.name}{on_day(report.day)} says "{finding.words}"', (report.reference,))
        for care in entry.care:
            if care.applies(case).value:
                days = (report.follow_up_days if care.words else None) or care.within_days
                yield from_care(
                    rule,
                    finding.kind,
                    f"{entry.name}, in the {report.name}",
                    (fact,),
                    care.model_copy(update={"within_days": days}),
                )


def culture_reviews(rule: Rule, case: Case, knowledge: Knowledge) -> Iterator[Need]:
    """Growth that nobody treated may need no treatment. Somebody should still decide that.

    The patient is told nothing that would be wrong once a prescriber has added a drug.
    """
    awaited = {result.reference for result in case.snapshot.pending}
    seen = set()
    for infection in infections(case, knowledge):
        name = infection.specimen.name
        is_pending = infection.culture.reference in awaited
        if infection.is_untreated and not is_pending and name not in seen:
            seen.add(name)
            care = Care(
                words=f"culture|{re.escape(name)}",
                called=f"a review of the {name}",
                say=f"Your doctor will go over your {name} within {{days}}. "
                "It grew germs, and your doctor will tell you what to do about them.",
                within_days=1 if infection.must_be_treated else _CULTURE_REVIEW_DAYS,
                owner="discharging-physician",
            )
            fact = Fact(infection.growth, (infection.culture.reference,))
            yield from_care(rule, name, fact.words, (fact,), care)
