"""The rules that apply to a stay, for a Planner to read before it drafts."""

from collections.abc import Iterable
from dataclasses import dataclass

from homeward.guidelines.answers import Fact, all_of
from homeward.guidelines.case import Case
from homeward.guidelines.catalogue import Rule

ACTION_CHECKS = ("include", "visit", "call", "test", "teach")


@dataclass(frozen=True)
class Guidance:
    rule: Rule
    because: tuple[Fact, ...]


def recall(case: Case, rules: Iterable[Rule]) -> list[Guidance]:
    """What the plan must hold, and the hazards in the regimen. Rules for every plan are in the prompt."""
    recalled = []
    for rule in rules:
        if case.is_child and not rule.all_ages:
            continue
        if rule.check in ACTION_CHECKS and (applies := rule.applies(case)).value is not False:
            recalled.append(Guidance(rule, applies.facts))
        for subject in rule.subjects(case) if rule.check == "drug" else []:
            if (hazard := all_of([rule.applies(case, subject), rule.fails(case, subject)])).value:
                drug = Fact(subject.instruction.label, drug=subject.instruction)
                recalled.append(Guidance(rule, (drug, *hazard.facts)))
    return recalled
