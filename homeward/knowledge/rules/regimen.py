"""What a patient is told to do with each drug. Rules judge this, whether a plan or the chart gave it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from homeward.dosing.fields import dosing_of, filled
from homeward.dosing.measures import Measures, agree, bare_strength, measure
from homeward.dosing.mentions import Schedule, schedule_of
from homeward.dosing.parser import parse
from homeward.dosing.rates import are_apart, is_bounded, per_day
from homeward.dosing.totals import Part, StepTotals, measure_of, phases, totals
from homeward.dosing.units import MILLIGRAMS_IN
from homeward.dosing.writer import english
from homeward.knowledge.terminology.drugs import Drug, formulary
from schemas.dosing import Dose, DoseStep, Dosing
from schemas.listing import Listing, Route
from schemas.medicine import Medicine
from schemas.plan import Decision
from schemas.snapshot import Snapshot

# Ends that a step has no field for.
_ENDS = re.compile(
    r"\buntil\b(?! (?:you are |we |(?:your|the|a) \w+ )?(?:told|tells?|says?|further notice))"
    r"|\bthrough (?:\d|day\b|\w+day\b|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d)"
    r"|\bstop (?:taking |using )?(?:\w+ )?(?:on(?! your own)|after|when|once|in)\b|\blast dose\b|\bends? on\b"
    r"|\bdays \d+ ?(?:-|to) ?\d"
    r"|\bthen,? (?:take |inject |use )?(?:\d|one\b|two\b|half\b)"
    r"|\bthen,? (?:stop|switch|change|drop|lower|reduce|decrease|increase|go|start|taper|continue)\b",
    re.IGNORECASE,
)
_NEVER_ENDS = re.compile(r"\b(?:do not|don['\u2019]t|never) (?:\w+ or )?(?:stop|skip|miss)\b[^.;]*", re.I)
_A_BREAK = re.compile(r"\bthen,? (?:stop|pause|rest|take a break) for\b", re.IGNORECASE)
_LEADS_TO_A_DOSE = re.compile(r"\bthen\b(?!,? (?:stop|switch|taper)\b)", re.IGNORECASE)
_SIDES = ("left", "right", "both")


@dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    drug: Drug
    decision: Decision
    dose_text: str | None = None
    frequency: str | None = None
    duration_days: float | None = None
    reason: str | None = None
    words: str = ""
    medicine: Medicine | None = None
    typed: bool = False
    # What the route does not say: "left eye", "feeding tube".
    site: str | None = None
    listing: Listing | None = None

    @property
    def is_taken(self) -> bool:
        return self.decision not in ("stop", "hold")

    @property
    def evidence(self) -> list[str]:
        return [listing.reference for listing in self.medicine.listings] if self.medicine else []

    @property
    def is_ordered(self) -> bool:
        """Whether a prescriber's order stands behind it, so that only a prescriber should undo it."""
        return bool(self.medicine and self.medicine.orders and not self.medicine.hospital_only)

    @property
    def is_dosed(self) -> bool:
        """Whether it says how much and how often. "5 mg once" on a ward says nothing of tomorrow."""
        goes_on = self.schedule.per_day or self.schedule.as_needed or self.dosing.steps[1:]
        return bool(self.step.dose and goes_on)

    @cached_property
    def has_end(self) -> bool:
        """Neither "until your doctor says" nor "do not stop it on your own" is an end."""
        if self.duration_days or (is_bounded(self.step) and not self.schedule.one_time):
            return True
        return bool(_ENDS.search(_NEVER_ENDS.sub("", f"{self.frequency or ''}. {self.words}")))

    @cached_property
    def last_step(self) -> "Instruction":
        """What is taken in the end. "For 3 days, then twice a day" ends a step, and not the course."""
        *earlier, last = (part.step for part in self.parts_in_words)
        before = [step for step in earlier if step.sequence < last.sequence]
        if not before or not last.dose:
            return self
        # The typed length may be that of the whole course.
        days_left = (self.duration_days or 0) - sum({x.sequence: x.days or 0 for x in before}.values())
        return replace(
            self,
            dose_text=english().dose(last.dose),
            frequency=english().timing(last),
            duration_days=last.days or (days_left if days_left > 0 else None),
            words=_LEADS_TO_A_DOSE.split(self.words)[-1],
            typed=False,
            listing=None,
        )

    @property
    def label(self) -> str:
        return "-".join(self.drug.parts) or self.name

    @cached_property
    def route(self) -> Route | None:
        charted = self.medicine.route if self.medicine and not self.medicine.hospital_only else None
        return self.drug.route or charted or formulary().usual_route(self.drug.parts)

    @cached_property
    def is_systemic(self) -> bool:
        return formulary().is_systemic(self.drug.parts, self.route)

    @cached_property
    def dosing(self) -> Dosing:
        dosing = dosing_of(self.dose_text or "", self.frequency or "", self.duration_days, self.words)
        return dosing.model_copy(update={"site": self.site}) if self.site else dosing

    @property
    def step(self) -> DoseStep:
        """The first step."""
        return self.dosing.steps[0] if self.dosing.steps else DoseStep()

    @cached_property
    def dose(self) -> Measures:
        return self.measure(self.step.dose)

    @cached_property
    def schedule(self) -> Schedule:
        return schedule_of(self.dosing)

    @cached_property
    def parts(self) -> list[Part]:
        """The steps that its fields give, measured."""
        if self.listing and self.listing.sequence is not None:
            step = self.step.model_copy(update={"sequence": self.listing.sequence})
            return [Part(step, self.dose, self.listing.reference)]
        return self.measured(self.dosing.steps or [DoseStep()])

    @cached_property
    def parts_in_words(self) -> list[Part]:
        """The fields of an action often hold one step, and its words the rest: "Then take 5 mg"."""
        if not self.typed or len(self.parts) > 1:
            return self.parts
        # A strength in the product's name, as in "patch 0.3 mg/24 hr: 1 patch", is no step.
        directions = self.words.replace(f"{self.name}:", "", 1)
        said = self.measured(parse(_A_BREAK.split(directions)[0]).dosing.steps)
        own = next((part for part in said if not part.dose or agree(part.dose, self.dose)), None)
        others = [each for each in formulary().mentions(self.words) if not each.meaning.is_within(self.drug)]
        if own is None or (others and said[1:]):
            return self.parts
        step = filled(self.step, own.step) if len(said) == 1 else own.step
        step = step if per_day(step) else filled(step, self.step)
        return [Part(step, self.dose, self) if part is own else part for part in said]

    def measured(self, steps: Iterable[DoseStep]) -> list[Part]:
        return [Part(step, self.measure(step.dose), self) for step in steps]

    def measure(self, dose: Dose | None) -> Measures:
        return measure(dose, self.drug.parts, *self._products)

    @cached_property
    def _products(self) -> tuple[str, ...]:
        listings = self.medicine.listings if self.medicine else []
        products = [listing.product for listing in listings]
        return (self.name, *products, *bare_strength(self.dose_text or ""))

    def milligrams(self, ingredient: str) -> float | None:
        return self._totals(self.parts, ingredient, "mg")[0].most_in_a_dose

    def daily_milligrams(self, ingredient: str) -> float | None:
        """The most that the instruction allows in a day, averaged over a week."""
        first = self._totals(self.parts, ingredient, "mg")[0]
        if first.weekly is not None:
            return round(first.weekly / 7, 9)
        return first.most_in_a_day if self.schedule.as_needed else None

    def steps(self, ingredient: str, unit: str = "mg") -> list[StepTotals]:
        """The figures of each step, in mg, mcg, g, units, mEq or mL of one ingredient."""
        return self._totals(self.parts_in_words, ingredient, unit)

    def _totals(self, parts: list[Part], ingredient: str, unit: str) -> list[StepTotals]:
        """Each limit of an entry asks for these again."""
        if (asked := (id(parts), ingredient, unit)) not in self._known_totals:
            key, size = measure_of(ingredient, unit)
            cap = self._daily_limit(key) if any(part.step.as_needed for part in parts) else None
            self._known_totals[asked] = [totals(phase, key, size, cap) for phase in phases(parts)]
        return self._known_totals[asked]

    @cached_property
    def _known_totals(self) -> dict[tuple[int, str, str], list[StepTotals]]:
        return {}

    def _daily_limit(self, key: tuple[str, str]) -> float | None:
        caps = []
        for limit in (limit for limit in self.dosing.limits if limit.hours == 24):
            if limit.amount.unit == "dose" and key in self.dose:
                caps.append(self.dose[key].high * limit.amount.values[-1])
            # A limit in milligrams does not say which ingredient of a combination it is for.
            elif len(self.drug.parts) == 1 or limit.amount.unit not in MILLIGRAMS_IN:
                strength = self.step.dose.strength if self.step.dose else None
                span = self.measure(Dose(amount=limit.amount, strength=strength)).get(key)
                caps += [span.high] if span else []
        return min(caps, default=None)

    def follows(self, listing: Listing) -> bool | None:
        """Whether dose and frequency are the listing's, or those of the sum that it is a part of.

        None if the doses cannot be compared.
        """
        if self.medicine is None:
            return True
        verdict = self._is_like(as_listed(self.medicine, listing))
        if verdict is False and len(self.medicine.orders) > 1 and listing in self.medicine.orders:
            return any(self._is_like(order) for order in as_ordered(self.medicine) if order.listing is None)
        return verdict

    def _is_like(self, listed: "Instruction") -> bool | None:
        if self.is_elsewhere(listed):
            return False
        is_single = listed.listing and listed.listing.source == "discharge" and listed.schedule.one_time
        if (
            is_single
            and self.schedule.per_day
            and not (listed.schedule.as_needed and self.schedule.as_needed)
        ):
            return self.step.days == 1 and self.schedule.per_day.high == 1 and agree(self.dose, listed.dose)
        verdicts = [_is_like(part, listed.parts[0]) for part in self.parts]
        return True if True in verdicts else None if None in verdicts else False

    def is_elsewhere(self, other: "Instruction") -> bool:
        """The left eye is not the right one."""
        mine, theirs = ((each.dosing.site or "").partition(" ")[0] for each in (self, other))
        return mine in _SIDES and theirs in _SIDES and mine != theirs

    def is_at_other_times(self, other: "Instruction") -> bool:
        return are_apart(self.step, other.step)

    def comes_after(self, other: "Instruction") -> bool:
        """Whether it is the next step of a course. A morning and an evening dose for one week are not."""
        is_course = other.has_end or (other.schedule.one_time and not other.schedule.as_needed)
        if (
            other.medicine is not self.medicine
            or not is_course
            or self.schedule.as_needed > other.schedule.as_needed
        ):
            return False
        if not is_bounded(other.step):
            return not self.is_at_other_times(other)
        is_beside = self.is_at_other_times(other) and not (self.listing and self.listing.sequence)
        return not is_beside and len(phases([*other.parts, *self.parts])) > 1

    def complements(self, other: "Instruction") -> bool:
        """Whether two instructions for one drug are steps or parts of one regimen, and not the same twice."""
        return self.is_apart_from(other) or self._shares_the_orders_with(other)

    def is_apart_from(self, other: "Instruction") -> bool:
        if self.schedule.as_needed != other.schedule.as_needed or self.is_at_other_times(other):
            return True
        if self.is_elsewhere(other) or self.step.alternates or other.step.alternates:
            return True
        differs = agree(self.dose, other.dose) is False or self.schedule.per_day != other.schedule.per_day
        ends = any(each.has_end or is_bounded(each.step) for each in (self, other))
        return differs and ends

    def _shares_the_orders_with(self, other: "Instruction") -> bool:
        """Two actions of once a day, for an order of twice a day, come to no more than was ordered."""
        listings = (self.medicine.orders or self.medicine.in_force("home")[:1]) if self.medicine else []
        if self.schedule.as_needed or self.medicine is None or not listings:
            return False
        ordered = [
            p for each in listings for p in as_listed(self.medicine, each).parts if not p.step.as_needed
        ]
        for key in sorted(self.dose.keys() & other.dose.keys(), key=lambda key: key[0] == "each")[:1]:
            together = totals([*self.parts, *other.parts], key).weekly
            allowed = [totals(phase, key).weekly or 0 for phase in phases(ordered)]
            return together is not None and together <= 1.01 * max(allowed, default=0)
        return False


def _is_like(part: Part, listed: Part) -> bool | None:
    rate, ordered = per_day(part.step), per_day(listed.step)
    if rate and ordered and (not ordered.holds(rate) or part.step.as_needed != listed.step.as_needed):
        return False
    # A weekly dose may move to another day. Those that go with dialysis may not.
    mine, theirs = part.step.weekdays, listed.step.weekdays
    if len(mine) > 1 and len(theirs) > 1 and mine != theirs:
        return False
    return agree(part.dose, listed.dose) if part.dose and listed.dose else True


def as_listed(medicine: Medicine, listing: Listing) -> Instruction:
    named = formulary().resolve(listing.name)
    parts = named.parts if named.ingredients == tuple(medicine.ingredients) else tuple(medicine.ingredients)
    extended = named.extended or formulary().resolve(listing.product).extended
    return Instruction(
        name=listing.product,
        drug=Drug(parts, medicine.route, extended),
        decision="continue",
        dose_text=listing.dose,
        frequency=listing.frequency,
        duration_days=listing.duration_days,
        reason=listing.reason,
        words=listing.directions or "",
        medicine=medicine,
        site=listing.site,
        listing=listing,
    )


def as_ordered(medicine: Medicine) -> list[Instruction]:
    """All the orders in force. Ward orders of 20 mg and 10 mg that are given together are 30 mg."""
    kept: list[Instruction] = []
    orders = [as_listed(medicine, each) for each in medicine.orders]
    if not medicine.in_force("discharge"):
        # Tonight's single dose on the ward is no part of a regimen for home.
        orders = [order for order in orders if not order.schedule.one_time] or orders
    for order in sorted(orders, key=lambda order: not order.dose_text):
        at = next((at for at, other in enumerate(kept) if _are_one_dose(order, other)), None)
        if at is not None:
            kept[at] = _summed(kept[at], order)
        elif all(order.is_apart_from(other) or _is_a_further_dose(order, other) for other in kept):
            kept.append(order)
    return kept


def _is_a_further_dose(order: Instruction, other: Instruction) -> bool:
    """An order with no dose adds nothing, and two that are as needed offer a choice."""
    is_standing = bool(order.step.dose) and not (order.schedule.as_needed or order.schedule.one_time)
    return is_standing and (order.dose_text, order.frequency) != (other.dose_text, other.frequency)


def _are_one_dose(order: Instruction, other: Instruction) -> bool:
    one, two = order.step, other.step
    if not (one.dose and two.dose and order.is_dosed) or one.as_needed or is_bounded(one):
        return False
    if order.medicine and order.medicine.in_force("discharge"):
        return False  # Each has its own bottle.
    is_as_often = one.model_copy(update={"dose": None}) == two.model_copy(update={"dose": None})
    has_days = bool(one.weekdays) or (order.schedule.per_day is not None and order.schedule.per_day.low >= 1)
    amounts = (one.dose.amount, two.dose.amount)
    are_weights = all(each.unit == amounts[0].unit and len(each.values) == 1 for each in amounts)
    are_weights = are_weights and amounts[0].unit in (*MILLIGRAMS_IN, "unit", "mEq") and one.dose != two.dose
    return is_as_often and has_days and are_weights and order.drug == other.drug


def _summed(order: Instruction, other: Instruction) -> Instruction:
    assert order.step.dose
    assert other.step.dose
    total = round(order.step.dose.amount.values[0] + other.step.dose.amount.values[0], 6)
    amount = order.step.dose.amount.model_copy(update={"values": (total,)})
    parsed = [parse(each.words) for each in (order, other)]
    words = [each for said in parsed for each in (*english().cautions(said.dosing), *said.notes)]
    notes = " ".join(f"{each.rstrip('.')}." for each in dict.fromkeys(words))
    return replace(order, dose_text=english().amount(amount), words=notes, listing=None)


def as_charted(snapshot: Snapshot) -> list[Instruction]:
    """The regimen if everything on the medicine list went home as it stands."""
    regimen: list[Instruction] = []
    for medicine in snapshot.take_home:
        kept = as_ordered(medicine) or as_at_home(medicine) or [as_listed(medicine, medicine.listings[0])]
        regimen += [replace(kept[0], decision="stop")] if medicine.withdrawn else kept
    return regimen


def as_at_home(medicine: Medicine) -> list[Instruction]:
    """Entries of a home list add up only if they say how they fit together. Else they may be one, twice."""
    kept: list[Instruction] = []
    for listing in sorted(medicine.in_force("home"), key=lambda listing: not listing.dose):
        entry = as_listed(medicine, listing)
        if not kept or (entry.is_dosed and all(entry.is_apart_from(other) for other in kept)):
            kept.append(entry)
    return kept


def has_prescriptions(snapshot: Snapshot) -> bool:
    return any(medicine.in_force("discharge") for medicine in snapshot.medications)


def has_only_ward_orders(snapshot: Snapshot) -> bool:
    """Whether the ward has orders in force, and nothing is yet prescribed for discharge."""
    on_the_ward = any(medicine.in_force("inpatient") for medicine in snapshot.medications)
    return on_the_ward and not has_prescriptions(snapshot)


def is_left_at_home(medicine: Medicine, snapshot: Snapshot) -> bool:
    """A home medicine that no order in force gives by any route, in a stay that has other orders."""
    if medicine.orders or not medicine.in_force("home") or medicine.withdrawn:
        return False
    ordered = [other.ingredients for other in snapshot.medications if other.orders]
    return bool(ordered) and medicine.ingredients not in ordered
