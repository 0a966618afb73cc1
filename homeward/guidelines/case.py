"""A stay together with a regimen: the facts that a rule's conditions ask about."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from homeward.chart.scores import ADULT_AGE
from homeward.chart.text import describe_reading
from homeward.guidelines.regimen import Instruction
from homeward.terminology.labs import LABS
from schemas.snapshot import Snapshot

# CDC Clinical Practice Guideline for Prescribing Opioids, 2022. Buprenorphine has no factor.
_MME_FACTORS = {
    "codeine": 0.15,
    "hydrocodone": 1,
    "hydromorphone": 5,
    "methadone": 4.7,
    "morphine": 1,
    "oxycodone": 1.5,
    "oxymorphone": 3,
    "tapentadol": 0.4,
    "tramadol": 0.2,
}
_MME_PER_FENTANYL_MG_AN_HOUR = 2400
_SCORES = {"egfr": "eGFR", "crcl": "creatinine clearance", "lace": "LACE"}
MEASURES = frozenset({"age", "clearance", "mme", *_SCORES, *(key for key, lab in LABS.items() if lab.units)})


@dataclass(frozen=True)
class Measure:
    """`value` is None when it is not known. When `at_least` is set, the true value may be higher."""

    value: float | None
    words: str
    evidence: list[str] = field(default_factory=list)
    at_least: bool = False


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    regimen: list[Instruction]

    @cached_property
    def taken(self) -> list[Instruction]:
        return [instruction for instruction in self.regimen if instruction.is_taken]

    @cached_property
    def ingredients(self) -> frozenset[str]:
        return frozenset(part for instruction in self.taken for part in instruction.drug.parts)

    @cached_property
    def in_hospice(self) -> bool:
        comfort = any("end-of-life-care" in d.conditions for d in self.snapshot.diagnoses)
        return comfort or self.snapshot.destination == "hospice"

    @property
    def is_child(self) -> bool:
        return self.snapshot.age is not None and self.snapshot.age < ADULT_AGE

    def taking(self, ingredients: frozenset[str], *, local_too: bool = False) -> list[Instruction]:
        if self.ingredients.isdisjoint(ingredients):
            return []
        return [
            i for i in self.taken if not ingredients.isdisjoint(i.drug.parts) and (local_too or i.is_systemic)
        ]

    def is_new(self, instruction: Instruction) -> bool | None:
        """From the chart, whatever the plan calls it."""
        at_home = any(
            set(instruction.drug.parts) <= set(medicine.ingredients) and medicine.in_force("home")
            for medicine in self.snapshot.medications
        )
        return False if at_home else None if "home_medicines" in self.snapshot.source_lacks else True

    def is_adjusted(self, instruction: Instruction) -> bool | None:
        """New, or at another dose than at home."""
        if (new := self.is_new(instruction)) is not False:
            return new
        home = instruction.medicine.in_force("home") if instruction.medicine else []
        return instruction.decision == "change" or (
            bool(home) and all(instruction.follows(h) is False for h in home)
        )

    def measure(self, name: str) -> Measure:
        snapshot = self.snapshot
        if name == "age":
            return Measure(snapshot.age, f"age {'unknown' if snapshot.age is None else snapshot.age}")
        if name == "mme":
            return self._morphine_equivalents()
        if name == "clearance":
            return self.measure("crcl" if "crcl" in snapshot.scores else "egfr")
        if name in _SCORES:
            return self._score(name)
        for result in snapshot.results:
            if result.test == name:
                latest = result.readings[0]
                value = latest.value + {"<": -1e-6, ">": 1e-6}.get(latest.comparator, 0)
                return Measure(
                    value, f"{result.name} {describe_reading(latest, result.unit)}", [latest.reference]
                )
        for diagnosis in snapshot.diagnoses if name == "pregnancy-weeks" else []:
            if weeks := re.search(r"\b(\d\d?) weeks", diagnosis.name):
                return Measure(int(weeks[1]), diagnosis.name, [diagnosis.reference])
        return Measure(None, f"no {LABS[name].label} in the chart")

    def daily_total(self, ingredient: str) -> Measure:
        """Over every product that holds the ingredient. Of the steps of one course, the largest counts."""
        products = self.taking(frozenset({ingredient}))
        by_medicine: dict[int, list[Instruction]] = defaultdict(list)
        for product in products:
            by_medicine[id(product.medicine or product)].append(product)
        total = 0.0
        for group in by_medicine.values():
            daily = [product.daily_milligrams(ingredient) or 0 for product in group]
            stepped = any(p.duration_days for p in group) and not any(p.schedule.as_needed for p in group)
            total += max(daily) if stepped else sum(daily)
        partial = any(product.daily_milligrams(ingredient) is None for product in products)
        words = f"{ingredient} {'at least ' * partial}{total:g} mg a day in all"
        evidence = [reference for product in products for reference in product.evidence]
        return Measure(
            total, words if total else f"no daily dose of {ingredient}", evidence, at_least=partial
        )

    def _score(self, name: str) -> Measure:
        score = self.snapshot.scores.get(name)
        if score is None:
            return Measure(None, f"{_SCORES[name]} cannot be computed from the chart")
        used = [
            f"{result.name} {describe_reading(result.readings[0], result.unit)}"
            for result in self.snapshot.results
            if result.readings[0].reference in score.evidence
        ]
        basis = f" from {' and '.join(used)}" if used else ""
        return Measure(score.value, f"{_SCORES[name]} {score.value:g}{basis}", score.evidence)

    def _morphine_equivalents(self) -> Measure:
        totals = [(factor, self.daily_total(opioid)) for opioid, factor in _MME_FACTORS.items()]
        mme = sum(factor * (total.value or 0) for factor, total in totals)
        partial = any(total.at_least for _, total in totals)
        for patch in self.taking(frozenset({"fentanyl"})):
            hourly = patch.milligrams("fentanyl") if patch.drug.route == "transdermal" else None
            mme += (hourly or 0) * _MME_PER_FENTANYL_MG_AN_HOUR
            partial = partial or hourly is None
        return Measure(
            mme, f"{'at least ' * partial}{mme:g} morphine milligram equivalents a day", at_least=partial
        )
