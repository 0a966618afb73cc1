"""A stay together with a regimen: the facts that a rule's conditions ask about."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from homeward.dosing.rates import is_bounded
from homeward.knowledge.formulas import ADULT_AGE, chads_va
from homeward.knowledge.rules.regimen import Instruction, as_at_home
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import LABS
from homeward.knowledge.terminology.result_words import describe_reading
from schemas.results import Reading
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
_DERIVED = (
    "age",
    "clearance",
    "mme",
    "mme-rise",
    "creatinine-rise",
    "lowest-glucose",
    "days-since-contrast",
    "stay-days",
    "chads-va",
)
MEASURES = frozenset({*_DERIVED, *_SCORES, *(key for key, lab in LABS.items() if lab.units)})
_FEEDING_TUBES = ("feeding-tube", "nasal-feeding-tube")
# KDIGO CKD Guideline, 2024, practice point 3.6.4.
_RISE_DAYS = 28
_IODINATED = re.compile(
    r"(?!.*\b(?:mri?|mra|magnetic|echo\w*|ultrasound|oral contrast|fluorescein)\b).*"
    r"(?:\b(?:with|w|using)\b(?!/o)[^,;]*contrast|angiogra|arteriogra|\bctp?a\b"
    r"|(?:cardiac|left heart) cath|percutaneous coronary|\bpci\b)",
    re.IGNORECASE,
)
_WEEKS = re.compile(r"\b(\d\d?)[ -]?(?:weeks?|wks?|w\d?d?)\b|\bZ3A\.?(0[89]|[1-4]\d)", re.IGNORECASE)
# The second trimester lies on both sides of the rules' limit of 20 weeks, so it gives no figure.
_TRIMESTERS = {"first trimester": 13, "third trimester": 28}
_FERTILE_AGES = range(10, 56)
# In mIU/mL. After 40 the pituitary may make more, but only an FSH tells that from a pregnancy
# (Snyder et al., Clin Chem 2005;51:1830).
_MOST_HCG = 5
_EXPLAIN_HCG = ("pregnancy-ended", "ectopic-pregnancy", "molar-pregnancy")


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
    def conditions(self) -> frozenset[str]:
        return frozenset(name for diagnosis in self.snapshot.diagnoses for name in diagnosis.conditions)

    @cached_property
    def treated_for(self) -> frozenset[str]:
        """The conditions of this stay, without what is billed only as history."""
        return frozenset(name for d in self.snapshot.diagnoses if d.this_stay for name in d.active)

    @property
    def in_hospice(self) -> bool:
        return "end-of-life-care" in self.conditions or self.snapshot.destination == "hospice"

    @property
    def has_feeding_tube(self) -> bool:
        return any(each.kind in _FEEDING_TUBES and each.certain for each in self.snapshot.devices)

    @property
    def is_child(self) -> bool:
        return self.snapshot.age is not None and self.snapshot.age < ADULT_AGE

    @cached_property
    def unexplained_hcg(self) -> Measure | None:
        """A raised level in one who could be pregnant. It is no proof: a tumour raises it too."""
        age, hcg = self.snapshot.age, self.measure("hcg")
        if hcg.value is None or self.snapshot.sex == "male" or (age is not None and age not in _FERTILE_AGES):
            return None
        if "pregnancy" in self.conditions or not self.treated_for.isdisjoint(_EXPLAIN_HCG):
            return None
        return hcg if hcg.value > _MOST_HCG else None

    def taking(self, ingredients: frozenset[str], *, local_too: bool = False) -> list[Instruction]:
        if self.ingredients.isdisjoint(ingredients):
            return []
        return [
            i for i in self.taken if not ingredients.isdisjoint(i.drug.parts) and (local_too or i.is_systemic)
        ]

    def is_new(self, instruction: Instruction) -> bool | None:
        """From the chart, whatever the plan calls it. Tablets are new to someone who used only the drops."""
        at_home = any(
            set(instruction.drug.parts) <= set(medicine.ingredients)
            and medicine.in_force("home")
            and (formulary().is_systemic(medicine.ingredients, medicine.route) or not instruction.is_systemic)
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
        if name == "stay-days":
            days = snapshot.days_in_hospital
            return Measure(
                days, "the length of the stay is unknown" if days is None else f"{days} days in hospital"
            )
        if name == "chads-va":
            points = chads_va(snapshot.age, self.conditions)
            return Measure(points, f"CHA2DS2-VA score {points}", at_least=snapshot.age is None)
        if name == "mme":
            return self._morphine_equivalents()
        if name == "mme-rise":
            return self._rise_in_morphine_equivalents()
        if name == "clearance":
            return self.measure("crcl" if "crcl" in snapshot.scores else "egfr")
        if name in _SCORES:
            return self._score(name)
        if name == "creatinine-rise":
            return self._creatinine_rise()
        if name == "lowest-glucose":
            return self._lowest_glucose()
        if name == "days-since-contrast":
            return self._days_since_contrast()
        for result in (*snapshot.vitals, *snapshot.results):
            if result.test == name:
                latest = result.readings[0]
                value = latest.value + {"<": -1e-6, ">": 1e-6}.get(latest.comparator, 0)
                return Measure(
                    value, f"{result.name} {describe_reading(latest, result.unit)}", [latest.reference]
                )
        named = self._weeks_in_a_diagnosis() if name == "pregnancy-weeks" else None
        return named or Measure(None, f"no {LABS[name].label} in the chart")

    def daily_total(self, ingredient: str) -> Measure:
        """Over every product that holds the ingredient."""
        products = self.taking(frozenset({ingredient}))
        by_medicine: dict[int, list[Instruction]] = defaultdict(list)
        for product in products:
            by_medicine[id(product.medicine or product)].append(product)
        total = sum(_most_in_a_day(ingredient, group) for group in by_medicine.values())
        partial = any(product.daily_milligrams(ingredient) is None for product in products)
        words = f"{ingredient} {'at least ' * partial}{total:g} mg a day in all"
        evidence = [reference for product in products for reference in product.evidence]
        return Measure(
            total, words if total else f"no daily dose of {ingredient}", evidence, at_least=partial
        )

    def _readings(self, test: str) -> list[Reading]:
        return next((result.readings for result in self.snapshot.results if result.test == test), [])

    def _creatinine_rise(self) -> Measure:
        """In percent, from the lowest of the readings that the snapshot keeps."""
        readings = self._readings("creatinine")
        earlier = [r for r in readings[1:] if r.value and (readings[0].day or 0) - (r.day or 0) <= _RISE_DAYS]
        if not earlier:
            return Measure(None, "no earlier creatinine in the chart")
        latest, lowest = readings[0], min(earlier, key=lambda reading: reading.value)
        words = f"creatinine went from {lowest.value:g} to {latest.value:g} mg/dL"
        return Measure(100 * (latest.value / lowest.value - 1), words, [latest.reference, lowest.reference])

    def _lowest_glucose(self) -> Measure:
        lowest = min(self._readings("glucose"), key=lambda reading: reading.value, default=None)
        if lowest is None:
            return Measure(None, "no glucose in the chart")
        return Measure(lowest.value, f"glucose {describe_reading(lowest, 'mg/dL')}", [lowest.reference])

    def _days_since_contrast(self) -> Measure:
        dated = [p for p in self.snapshot.procedures if p.day is not None and _IODINATED.match(p.name)]
        latest = max(dated, key=lambda procedure: procedure.day or 0, default=None)
        if latest is None or self.snapshot.days_in_hospital is None:
            return Measure(None, "no dated procedure with contrast in the chart")
        days = self.snapshot.days_in_hospital + 1 - (latest.day or 0)
        return Measure(days, f"{latest.name} on day {latest.day}", [latest.reference])

    def _weeks_in_a_diagnosis(self) -> Measure | None:
        pregnancies = [d for d in self.snapshot.diagnoses if "pregnancy" in d.conditions]
        found = [(int(m[1] or m[2]), d) for d in pregnancies if (m := _WEEKS.search(d.name))]
        found += [(n, d) for d in pregnancies for words, n in _TRIMESTERS.items() if words in d.name.lower()]
        return next((Measure(weeks, d.name, [d.reference]) for weeks, d in found), None)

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

    def _rise_in_morphine_equivalents(self) -> Measure:
        """Over what the home list is known to come to."""
        home = [entry for medicine in self.snapshot.medications for entry in as_at_home(medicine)]
        now, before = self.measure("mme"), Case(self.snapshot, home).measure("mme").value or 0
        words = f"{now.words}, where the home list shows {before:g}"
        return Measure((now.value or 0) - before, words, at_least=now.at_least)


def _most_in_a_day(ingredient: str, doses: list[Instruction]) -> float:
    """Of the steps of one course, the largest counts. Doses at different times of day add up."""
    is_a_course = any(dose.duration_days or is_bounded(dose.step) for dose in doses)
    if not is_a_course or any(dose.schedule.as_needed for dose in doses):
        return sum(dose.daily_milligrams(ingredient) or 0 for dose in doses)
    largest_first = sorted(doses, key=lambda dose: dose.daily_milligrams(ingredient) or 0, reverse=True)
    day: list[Instruction] = []
    for dose in largest_first:
        if all(map(dose.is_at_other_times, day)):
            day.append(dose)
    return sum(dose.daily_milligrams(ingredient) or 0 for dose in day)
