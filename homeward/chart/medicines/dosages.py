"""A FHIR Dosage as typed steps. Its fields and its words are both read, and must agree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from homeward.chart.amendments import TYPED_DIRECTIONS
from homeward.chart.concepts import MAX_TEXT, codes, is_set, name_of, names, text_of
from homeward.chart.medicines import timings
from homeward.chart.medicines.products import Product
from homeward.chart.references import Json
from homeward.chart.stay import StayChart
from homeward.dosing.fields import filled
from homeward.dosing.measures import (
    Measures,
    agree,
    is_wrong_volume,
    measure,
    strength_of_pill,
    with_strength_settled,
)
from homeward.dosing.mentions import doses_in, first_step
from homeward.dosing.parser import Parsed, parse
from homeward.dosing.rates import length_in_days, per_day, slots
from homeward.dosing.totals import same_length
from homeward.dosing.writer import english
from homeward.knowledge.terminology.routes import TUBE_CODES, read_route, route_in
from schemas.dosing import Dose, DoseStep
from schemas.listing import Route

_LONGEST_QUOTATION = 120


@dataclass(frozen=True)
class Dosage:
    """One step, in the words of the writer. `doubt` completes "The directions for this medicine ..."."""

    dose: str | None
    route: Route | None
    frequency: str | None
    duration_days: float | None
    directions: str | None
    strength: str | None
    reason: str | None
    site: str | None = None
    sequence: int | None = None
    doubt: str | None = None


def read_dosages(
    stay: StayChart, dosages: list[Json], dispensed: Json, product: Product, *, for_home: bool
) -> list[Dosage]:
    """One for each step, in order. The dates of a ward order are the hospital's, and no direction."""
    key = (read_dosages, repr((dosages, dispensed)), product, for_home)
    return stay.once(key, partial(_read_dosages, stay, dosages, dispensed, product, for_home=for_home))


def _read_dosages(
    stay: StayChart, dosages: list[Json], dispensed: Json, product: Product, *, for_home: bool
) -> list[Dosage]:
    dosages = sorted(dosages, key=lambda dosage: dosage.get("sequence", 0))
    found = []
    for dosage in dosages:
        has_words = dosage.get("text") or dosage.get("patientInstruction")
        may_be_a_supply = dosage is dosages[-1] and has_words
        direction = _directions_alone(stay, dosage, for_home=for_home)
        ends_within = timings.SHORTER_THAN_A_SUPPLY if may_be_a_supply else timings.LONGEST_COURSE
        steps = _Reader(stay, direction, dispensed, product).read(ends_within if for_home else None)
        is_numbered = len(dosages) > 1 and len(steps) == 1
        found += [replace(step, sequence=dosage.get("sequence")) for step in steps] if is_numbered else steps
    return found


def _directions_alone(stay: StayChart, dosage: Json, *, for_home: bool) -> Json:
    """Vendors add their own bookkeeping to an order's words, and a patient must not be told it."""
    text = dosage.get("text")
    for pattern in (stay.source.not_directions, None if for_home else stay.source.ward_dates):
        if pattern and text:
            text = re.sub(pattern, "", text, flags=re.IGNORECASE)
    return dosage | {"text": text} if text else dosage


class _Reader:
    """The order's own fields come first, then what pharmacy `dispensed` it as, then the order's words."""

    def __init__(self, stay: StayChart, dosage: Json, dispensed: Json, product: Product) -> None:
        self.stay, self.dosage, self.dispensed, self.product = stay, dosage, dispensed, product
        self.text = text_of(dosage.get("text") or dosage.get("patientInstruction"))
        self.sig = (
            self.text
            if stay.source.dosage_text == "directions" or dosage.get("id") == TYPED_DIRECTIONS
            else None
        )
        self.timing: Json = dosage.get("timing") or {}
        self.doubts: list[str] = []

    def read(self, ends_within: timedelta | None) -> list[Dosage]:
        typed, code = self._typed_step(self.dosage)
        if not (self.sig or self.timing.get("code") or per_day(typed)):
            from_pharmacy, code = self._typed_step(self.dispensed)
            typed = filled(from_pharmacy, typed)
        quantity = _quantity(self.dosage) or _quantity(self.dispensed)
        directions = _joined(self.sig, [*self._added_words(), *timings.notes(self.timing, typed, self.stay)])
        parsed = parse(directions or "")
        dates = timings.dates(self.timing, self.stay, ends_within=ends_within) if ends_within else {}
        whole = Dosage(
            dose=quantity,
            route=_route(self.dosage) or _route(self.dispensed) or route_in(self.sig or ""),
            frequency=english().timing(typed) or code,
            duration_days=typed.days,
            directions=directions,
            strength=None if self.sig else self.text,
            reason=name_of(self.dosage.get("asNeededCodeableConcept")) or parsed.dosing.purpose,
            site=_site(self.dosage) or _site(self.dispensed) or parsed.dosing.site,
        )
        if len(self.sig or "") > MAX_TEXT:
            self.doubts.append("are too long to be read whole")
        if _is_swallowed_into_an_eye(whole, parsed):
            self.doubts.append(f"are for something that is swallowed, and also name the {whole.site}")
        if parsed.unread:
            return [self._unread(whole, parsed, typed)]
        if len(parsed.dosing.steps) > 1:
            return self._several(whole, parsed, typed)
        said = next(iter(parsed.dosing.steps), DoseStep())
        step = self._one_timing(typed, said)
        step = filled(step, DoseStep(**dates))
        dose = self._one_dose(quantity, said.dose)
        # A code that says all of the timing is kept, since profiles and pharmacists know it: "Q6H:PRN".
        is_coded = code and first_step(code) == step.model_copy(update={"days": None})
        frequency = code if is_coded else english().timing(step) or None
        # A cream has no dose beyond where it goes.
        is_spread = (self.sig or "").lower().startswith("apply") and not re.search(
            r"patch|\d ?(?:g|mg|inch|cm)", self.sig or ""
        )
        is_whole = (dose or is_spread) and (per_day(step) or step.as_needed or step.doses)
        if not (is_whole or parsed.dosing.sliding_scale) and _may_hold_the_rest(parse(self.sig or "")):
            self.doubts.append(
                f'give no whole dose that could be read: "{(self.sig or "")[:_LONGEST_QUOTATION]}"'
            )
        doubt = next(iter(self.doubts), None)
        return [
            replace(whole, dose=dose, frequency=frequency, duration_days=length_in_days(step), doubt=doubt)
        ]

    def _typed_step(self, dosage: Json) -> tuple[DoseStep, str | None]:
        timing = dosage.get("timing") or {}
        step, code = timings.step_of(timing, self.stay), timings.coded(timing)
        if step.doses == 1 and per_day(step) and self.sig:
            step = step.model_copy(update={"doses": None})  # Beside words, a count of one is a default.
        if parse(english().timing(step)).unread:
            self.doubts.append("have times or days that do not fit their frequency")
        coded = parse(code or "")
        if coded.unread and per_day(step) is None and coded.dosing.steps:
            self.doubts.append(f'have a frequency that could not be read: "{code}"')
        elif coded.dosing.steps and not (per_day(step) and coded.dosing.steps[0].doses == 1):
            step = self._one_timing(step, coded.dosing.steps[0])
        if is_set(dosage, "asNeededBoolean") or "asNeededCodeableConcept" in dosage:
            step = step.model_copy(update={"as_needed": True})
        return step, code

    def _added_words(self) -> Iterator[str]:
        dosage = self.dosage
        if dosage.get("text") and (for_the_patient := text_of(dosage.get("patientInstruction"))):
            yield from self._beyond_the_sig(for_the_patient)
        yield from filter(None, map(name_of, dosage.get("additionalInstruction") or []))
        if not _site(dosage):
            yield from (f"Where: {name}" for name in names(dosage.get("site"))[:1])
        yield from (name for name in names(dosage.get("route"))[:1] if "swish" in name.lower())
        yield from (name for name in names(dosage.get("method"))[:1] if name.lower() != "take")
        if (code := timings.coded(self.timing)) and per_day(first_step(code)):
            yield from parse(code).notes
        yield from _limits(dosage)
        if (rate := _rate(dosage)) and _quantity(dosage) != rate:
            yield f"Check that it runs at {rate}"

    def _beyond_the_sig(self, words: str) -> Iterator[str]:
        """Words for the patient often say the sig again. They must agree with it, and add only the rest."""
        again, sig = parse(words), parse(self.sig or "")
        if again.unread or not any(step.dose for step in again.dosing.steps) or not doses_in(self.sig or ""):
            yield words
            return
        agrees = len(again.dosing.steps) == len(sig.dosing.steps) and all(
            agree(self._measure(one.dose), self._measure(other.dose)) is not False
            and _same_timing(one, other)
            for one, other in zip(again.dosing.steps, sig.dosing.steps, strict=False)
        )
        if not agrees:
            self.doubts.append("tell the patient one thing and the pharmacy another")
        elif (
            len(sig.dosing.steps) == 1
            and filled(sig.dosing.steps[0], again.dosing.steps[0]) != sig.dosing.steps[0]
        ):
            yield f"Take it {english().step(again.dosing.steps[0].model_copy(update={'dose': None}))}"
        yield from english().cautions(again.dosing)
        yield from again.notes

    def _unread(self, whole: Dosage, parsed: Parsed, typed: DoseStep) -> Dosage:
        """A part must not pass for the whole, so only fields that no other dose rivals are kept."""
        doubt = f'have words that could not be read: "{parsed.unread[0][:_LONGEST_QUOTATION]}"'
        if whole.dose and per_day(typed) and len(doses_in(whole.directions or "")) <= 1:
            return replace(whole, doubt=doubt)
        as_needed = typed.as_needed or all(step.as_needed for step in parsed.dosing.steps or [typed])
        frequency = english().timing(DoseStep(as_needed=as_needed)) or None
        return replace(whole, dose=None, frequency=frequency, duration_days=None, doubt=doubt)

    def _several(self, whole: Dosage, parsed: Parsed, typed: DoseStep) -> list[Dosage]:
        """A taper, or doses that differ by the time. The fields can hold only one of them."""
        steps = [
            step.model_copy(update={"as_needed": True}) if typed.as_needed else step
            for step in parsed.dosing.steps
        ]
        if any(step.as_needed for step in parsed.dosing.steps):
            steps = list(parsed.dosing.steps)
        if typed.days and steps[0].sequence == steps[-1].sequence:
            steps = [filled(step, DoseStep(days=typed.days)) for step in steps]
        ordered = self._measure(next(iter(doses_in(whole.dose or "")), None))
        if all(agree(self._measure(step.dose), ordered) is False for step in steps):
            self.doubts.append("give one dose in words and another in their fields")
        if not all(per_day(step) or step.as_needed or step.doses for step in steps):
            self.doubts.append("have several doses, and do not say how often each is taken")
        doses = [self._one_dose(None, step.dose) for step in steps]
        for_all = [*english().cautions(parsed.dosing), *parsed.notes]
        return [
            replace(
                whole,
                dose=dose,
                frequency=english().timing(step) or None,
                duration_days=length_in_days(step),
                directions=_joined(english().step(step), for_all),
                sequence=step.sequence,
                doubt=next(iter(self.doubts), None) if step is steps[0] else None,
            )
            for step, dose in zip(steps, doses, strict=True)
        ]

    def _one_timing(self, typed: DoseStep, said: DoseStep) -> DoseStep:
        said = said.model_copy(update={"dose": None})
        if not _same_timing(typed, said):
            self.doubts.append("give one frequency in words and another in their fields")
        elif not same_length(said, typed):
            self.doubts.append("give one length of course in words and another in their fields")
        elif per_day(said) and per_day(said) == per_day(typed) and (slots(said) or not slots(typed)):
            return filled(said, typed)  # The words may say more exactly when: "every 12 hours".
        return filled(typed, said)

    def _one_dose(self, quantity: str | None, said: Dose | None) -> str | None:
        typed = next(iter(doses_in(quantity or "")), None)
        if quantity and per_day(first_step(quantity)):
            self.doubts.append(f"give the dose as {quantity}, and not how much to take at a time")
            return None
        if said:
            said = self._against_the_product(with_strength_settled(said, self.product.label))
        verdict = agree(self._measure(said), self._measure(typed))
        if verdict is False:
            self.doubts.append("give one dose in words and another in their fields")
        elif said and typed and verdict is None and not (typed.amount.per or said.amount.per):
            typed = Dose(amount=typed.amount, same_as=said.amount)
        is_fuller = said and (
            typed is None or typed.amount.per or (verdict and (said.same_as or said.strength))
        )
        dose = said if is_fuller else typed
        return english().dose(dose) if dose else quantity

    def _against_the_product(self, dose: Dose) -> Dose:
        """The tablets that the words count must come to the weight that they give."""
        stated = [each for each in (dose.amount, dose.same_as) if each]
        counted = next((each for each in stated if each.unit in ("tablet", "capsule", "pill")), None)
        if counted and strength_of_pill(self.product.label) and len(self.product.drug.parts) == 1:
            if agree(self._measure(Dose(amount=counted)), self._measure(dose)) is False:
                self.doubts.append("count tablets that do not come to their dose at the product's strength")
        elif is_wrong_volume(dose, self.product.drug.parts, self.product.label):
            self.doubts.append("give a volume that does not come to their dose at the product's strength")
        elif dose.weight_may_be_strength and len(self.product.drug.parts) < 2:
            self.doubts.append(f'say "{english().dose(dose)}", which may be the whole dose or each tablet')
            return dose
        return dose.model_copy(update={"weight_may_be_strength": False})

    def _measure(self, dose: Dose | None) -> Measures:
        return measure(dose, self.product.drug.parts, self.product.label)


def _is_swallowed_into_an_eye(whole: Dosage, parsed: Parsed) -> bool:
    """ "OS" may be what is left of "per os", or a part of a name."""
    units = {step.dose.amount.unit for step in parsed.dosing.steps if step.dose}
    is_swallowed = whole.route == "oral" or not units.isdisjoint({"tablet", "capsule", "pill"})
    return is_swallowed and (whole.site or "").endswith(("eye", "eyes", "ear", "ears"))


def _may_hold_the_rest(sig: Parsed) -> bool:
    """Beside half of a dosing, words that are not known may be its other half, misspelt."""
    return bool(sig.notes) and any(step.dose or per_day(step) for step in sig.dosing.steps)


def _same_timing(one: DoseStep, other: DoseStep) -> bool:
    """False only if both give a rate, or days, or times, and they differ."""
    if one.weekdays and other.weekdays and one.weekdays != other.weekdays:
        return False
    if slots(one) and slots(other) and ("morning" in slots(one)) != ("morning" in slots(other)):
        return False
    for part, whole in ((one, other), (other, one)):
        # "In the morning" and "with meals" say when, and leave the rate to the other.
        if whole.frequency and not part.frequency and not part.weekdays:
            placed = whole.model_copy(update={"times": whole.times or part.times})
            return not parse(english().timing(placed)).unread
    first, second = per_day(one), per_day(other)
    return not (first and second) or first.nests_with(second)


def _joined(sig: str | None, more: list[str]) -> str | None:
    said = (sig or "").lower()
    new = [words for words in dict.fromkeys(more) if words.lower().rstrip(".") not in said]
    return " ".join(f"{words.rstrip('.')}." for words in [sig, *new] if words) if new else sig


def _limits(dosage: Json) -> Iterator[str]:
    most = dosage.get("maxDosePerPeriod") or {}
    if (most.get("numerator") or {}).get("value") and (days := timings.days_in(most.get("denominator"))):
        yield f"Take no more than {_amount(most['numerator'])} in {days * 24:g} hours"
    if (most := dosage.get("maxDosePerAdministration") or {}).get("value"):
        yield f"Take no more than {_amount(most)} at a time"
    if (most := dosage.get("maxDosePerLifetime") or {}).get("value"):
        yield f"Never go over {_amount(most)} in your whole life"


def _quantity(dosage: Json) -> str | None:
    # Epic lists a calculated dose and the amount to give beside the ordered one, which may be by weight.
    entries = sorted(
        dosage.get("doseAndRate") or [], key=lambda entry: "ordered" not in codes(entry.get("type"))
    )
    doses = []
    for entry in entries:
        bounds = _bounds(entry.get("doseQuantity"), entry.get("doseRange"))
        # "1 dose" does not say how much.
        if bounds and bounds[-1]["value"] and not _amount(*bounds).lower().endswith(("dose", "doses")):
            doses.append(_amount(*bounds))
    by_size = [dose for dose in doses if "/kg" in dose.lower() or "/m2" in dose.lower()]
    return (
        next((dose for dose in doses if dose not in by_size), None)
        or next(iter(by_size), None)
        or _rate(dosage)
    )


def _rate(dosage: Json) -> str | None:
    for entry in dosage.get("doseAndRate") or []:
        ratio = entry.get("rateRatio") or {}
        if (ratio.get("numerator") or {}).get("value") and (
            days := timings.days_in(ratio.get("denominator"))
        ):
            hourly = ratio["numerator"] | {"value": round(ratio["numerator"]["value"] / days / 24, 4)}
            return f"{_amount(hourly)}/hour"
        if bounds := _bounds(entry.get("rateQuantity"), entry.get("rateRange")):
            return _amount(*bounds)
    return None


def _bounds(quantity: Json | None, span: Json | None) -> list[Json]:
    low, high = (span or {}).get("low"), (span or {}).get("high")
    if high and not low:
        low = high | {"value": 0}
    return [each for each in (quantity, low, high) if each and each.get("value") is not None]


def _amount(*bounds: Json) -> str:
    """A range's ends may be in different units: 500 mg to 1 g."""
    units = [(text_of(bound.get("unit") or bound.get("code")) or "").strip("{}[]") for bound in bounds]
    values = [f"{float(bound['value']):f}".rstrip("0").rstrip(".") for bound in bounds]
    if all(units) and len(set(units)) > 1:
        return " to ".join(f"{value} {unit}" for value, unit in zip(values, units, strict=True))
    return f"{' to '.join(values)} {units[-1] or units[0] or 'dose'}"


def _route(dosage: Json) -> Route | None:
    concept = dosage.get("route")
    return next(filter(None, map(read_route, [*names(concept), *sorted(codes(concept))])), None)


def _site(dosage: Json) -> str | None:
    for concept in (dosage.get("site"), dosage.get("route")):
        for words in [*names(concept), *sorted(codes(concept))]:
            if site := "feeding tube" if words in TUBE_CODES else parse(words).dosing.site:
                return site
    return None
