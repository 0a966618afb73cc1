"""Has somebody acted on what the final reports found?"""

import re

from homeward.auditor import answers
from homeward.auditor.check import Check, CheckResult, count, or_passed
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.terminology.result_words import on_day
from homeward.needs.levels import open_findings
from schemas.notes import QUOTATION

_LONGEST_NAME = 60


def findings(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    """Those that only a prescriber can deal with. One sentence of a report raises one question."""
    faults: dict[str, CheckResult] = {}
    # A note that the plan quotes may be older than the report, and is no answer to it.
    own_words = QUOTATION.sub("", parsed.text)
    for report, finding, entry in open_findings(parsed.case, parsed.knowledge):
        if entry.care or (entry.acted_on and re.search(entry.acted_on, own_words, re.IGNORECASE)):
            continue
        name = report.name[:_LONGEST_NAME] + on_day(report.day)
        fault = CheckResult(
            "fail",
            f'{name} is final, and says "{finding.words}". {entry.why}',
            [report.reference],
            "prescriber",
            source=entry.source,
            subject=entry.name,
            answers=(answers.ARRANGE, answers.DELAY, answers.INTENDED),
            cause=report.reference,
            entry=f"findings.{finding.kind}",
        )
        faults.setdefault(finding.words, fault)
    checked = count(len(parsed.snapshot.reports), "final report")
    return or_passed(
        faults.values(), checked and f"Searched for the findings that Homeward knows: {checked}."
    )


CHECKS: dict[str, Check] = {"report-finding": findings}
