"""Phrases to steps: which dose goes with which times, and which steps follow one another."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from homeward.dosing.rates import are_apart, is_bounded, is_daily, per_day, rate_of, slots_of
from homeward.dosing.tokens import Token
from homeward.dosing.units import DAYS_IN, base_of, is_count
from schemas.dosing import Amount, Dose, DoseStep, Frequency, Limit, TimeOfDay

DOSE_KINDS = frozenset({"AMOUNT", "STRENGTH", "DOSE"})
TIMING_KINDS = frozenset(
    {"FREQUENCY", "DAILY", "DAYS_A_WEEK", "EVERY_OTHER", "TIME", "BARE_TIME", "WEEKDAYS", "OTHER_DAYS"}
    | {"AS_NEEDED", "LENGTH", "NUMBERED_DAYS", "DOSES", "ALL_DOSES", "STARTS", "ENDS"}
)
# Between two doses, the first of these that is found divides their steps.
_DIVIDERS = (("THEN",), ("EXCEPT", "ALTERNATING", "PLUS"), (".",), ("AND", ","))
_SET_ONCE = {"DOSES": "doses", "ALL_DOSES": "doses", "STARTS": "start", "ENDS": "end"}
_MOST_UNNAMED_PILLS = 6


def read_steps(phrases: list[Token]) -> tuple[list[DoseStep], list[Token]]:
    """The steps, and the phrases again: USED where a step took one, and UNREAD where it did not fit."""
    marks = _Marks(list(phrases))
    _name_bare_numbers(marks.tokens)
    doses = _doses(marks)
    parts = [_Part(marks, span, doses) for span in _spans(marks.tokens, list(doses))]
    parts = [part for part in parts if part.fields]
    for previous, part in pairwise(parts):
        part.follow(previous)
    for part in parts:
        part.fill_other_days([other for other in parts if other.sequence == part.sequence])
    return [part.step for part in parts], marks.marked()


@dataclass
class _Marks:
    tokens: list[Token]
    kinds: dict[int, str] = field(default_factory=dict)

    def use(self, at: int) -> None:
        self.kinds.setdefault(at, "USED")

    def refuse(self, *places: int) -> None:
        self.kinds |= dict.fromkeys(places, "UNREAD")

    def kind_at(self, at: int) -> str | None:
        return self.tokens[at].kind if 0 <= at < len(self.tokens) else None

    def marked(self) -> list[Token]:
        return [token._replace(kind=self.kinds.get(at, token.kind)) for at, token in enumerate(self.tokens)]


def _name_bare_numbers(tokens: list[Token]) -> None:
    """ "Take 2 daily" counts pills, and "20 units in the morning and 10 at night" goes on in units."""
    unit = None
    for at, token in enumerate(tokens[:-1]):
        if token.kind in ("AMOUNT", "DOSE"):
            unit = (token.value if token.kind == "AMOUNT" else token.value.amount).unit
        elif token.kind == "STRENGTH":
            unit = None
        opens = at == 0 or tokens[at - 1].kind in ("VERB", "THEN", "AND", ",")
        if token.kind == "NUMBER" and opens and tokens[at + 1].kind in (*TIMING_KINDS, "FILLER", "NOW"):
            values, joint = token.value
            if joint != "/" and len(values) <= 2 and (unit or max(values) <= _MOST_UNNAMED_PILLS):
                tokens[at] = token._replace(kind="AMOUNT", value=Amount(values=values, unit=unit or "pill"))


def _doses(marks: _Marks) -> dict[int, Dose]:
    """Each dose by its place. Amounts that say one dose twice, or give its strength, are one."""
    doses: dict[int, Dose] = {}
    strengths: set[int] = set()
    last = None
    for at, token in enumerate(marks.tokens):
        if token.kind not in DOSE_KINDS:
            continue
        dose = token.value if token.kind == "DOSE" else Dose(amount=token.value)
        if dose.amount.unit == "dose" or dose.amount.per in ("dL", "L"):
            # "1 dose" does not say how much, and "70 mg/dL" is a result.
            marks.kinds[at] = (
                "USED" if dose.amount.values == (1,) else "WORD" if dose.amount.per else "UNREAD"
            )
            continue
        marks.use(at)
        if doses and is_count(dose.amount.unit) and _is_the_supply(marks, at):
            continue
        is_strength = token.kind == "STRENGTH" or dose.amount.per in ("mL", "puff", "tablet", "spray")
        if last is not None:
            between = [each.kind for each in marks.tokens[last + 1 : at]]
            if joined := _as_one(doses[last], last in strengths, dose, is_strength, between):
                doses[last] = joined
                strengths.discard(last)
                continue
        doses[at], last = dose, at
        if is_strength:
            strengths.add(at)
    return doses


def _is_the_supply(marks: _Marks, at: int) -> bool:
    """The count in "for 3 days (6 tablets)"."""
    return [marks.kind_at(at + offset) for offset in (-2, -1, 1)] == ["LENGTH", "(", ")"]


def _as_one(
    first: Dose, first_is_strength: bool, second: Dose, is_strength: bool, between: list[str]
) -> Dose | None:
    is_bracketed = between[-1:] in (["("], ["TOTAL"]) or between[-2:] == ["(", "TOTAL"]
    if not {"THEN", "AND", "PLUS", "OR", "PER", "/", "EVERY", "EXCEPT", "ALTERNATING"}.isdisjoint(between):
        return None
    if not (is_bracketed or TIMING_KINDS.isdisjoint(between)):
        return None
    first_base, second_base = base_of(first.amount.unit)[0], base_of(second.amount.unit)[0]
    if first_is_strength and second_base in ("each", "mL") and first_base != second_base:
        return Dose(amount=second.amount, strength=second.strength or first.amount)
    # A concentration is never a dose of its own: "1 mg/mL solution, 2 mg".
    names_the_product = "VERB" in between or (first.amount.per == "mL" and not second.amount.per)
    if first_is_strength and second_base == first_base and names_the_product and not first.same_as:
        return Dose(amount=second.amount, strength=first.amount)
    if is_strength and first_base in ("each", "mL") and not first.strength:
        return first.model_copy(update={"strength": second.amount})
    if first.same_as or (first_base == second_base and first.amount.unit == second.amount.unit):
        return None
    if first_base == second_base and not is_bracketed:
        return None
    counts_a_weight = second_base == "each" and not second.strength and "(" not in between
    if counts_a_weight and "VERB" in between:
        return Dose(amount=second.amount, strength=first.amount)
    return Dose(
        amount=first.amount,
        same_as=second.amount,
        strength=first.strength or second.strength,
        weight_may_be_strength=counts_a_weight and second.amount.values != (1,),
    )


def _spans(tokens: list[Token], doses: list[int]) -> list[range]:
    """One stretch of the phrases for each step. A stretch after the first begins with its divider."""
    # In "Monday: 5 mg, Tuesday: 2.5 mg" the times come before their doses.
    times_lead = bool(doses) and any(token.kind in TIMING_KINDS for token in tokens[: doses[0]])
    cuts = {at for at, token in enumerate(tokens) if token.kind == "THEN"}
    for first, second in pairwise(doses):
        for kinds in _DIVIDERS:
            if found := [at for at in range(first + 1, second) if tokens[at].kind in kinds]:
                cuts.add(found[0] if times_lead and kinds[0] == "AND" else found[-1])
                break
        else:
            cuts.add(first + 1 if times_lead else second)
    return [range(start, end) for start, end in pairwise(sorted({0, *cuts, len(tokens)}))]


class _Part:
    """A step, while it is being read."""

    def __init__(self, marks: _Marks, span: range, doses: dict[int, Dose]) -> None:
        self.marks, self.span = marks, span
        self.divider = marks.tokens[span.start].kind
        self.sequence = 1
        self.fields: dict[str, Any] = {}
        self.is_on_other_days = False
        self.says_daily = False
        self.days_before: float | None = None
        self.excepts = False
        for at in span:
            if at in doses:
                self.fields["dose"] = doses[at]
            elif marks.tokens[at].kind not in DOSE_KINDS and self._take(at, marks.tokens[at]):
                marks.use(at)
        self._settle()

    @property
    def step(self) -> DoseStep:
        return DoseStep(sequence=self.sequence, **self.fields)

    def _take(self, at: int, token: Token) -> bool:
        kind, value, following = token.kind, token.value, self.marks.kind_at(at + 1)
        if kind in _SET_ONCE:
            self._set(at, _SET_ONCE[kind], value)
        elif kind == "LENGTH":
            self._set(at, "fewest_days", value[0])
            self._set(at, "days", value[1])
        elif kind == "NUMBERED_DAYS":
            self.days_before = value[0]
            self._set(at, "days", value[1])
        elif kind in ("FREQUENCY", "DAYS_A_WEEK"):
            self._frequency(at, value)
        elif kind == "EVERY_OTHER":
            self._frequency(at, Frequency(period=2, unit="week" if following == "WEEKDAYS" else "day"))
            if following not in ("WEEKDAYS", "BARE_TIME"):
                self.marks.refuse(at)
        elif kind == "DAILY":
            self.says_daily = True
        elif kind == "TIME" or (kind == "BARE_TIME" and following != "WORD"):
            return self._time(at, value)
        elif kind == "WEEKDAYS":
            self._weekdays(value)
            if "dose" in self.fields and self.marks.kind_at(at - 1) == "WORD":
                self.marks.refuse(at)  # The word may be "omit", or "double".
        elif kind == "OTHER_DAYS":
            self.is_on_other_days = True
        elif kind == "AS_NEEDED":
            self.fields["as_needed"] = True
        elif kind == "REPEATS" and value == 1:
            # "Resume once eating" is no single dose.
            if following in ("WORD", "BARE_TIME"):
                self.marks.kinds[at] = "WORD"
            elif following != "FREQUENCY":
                self._set(at, "doses", 1)
        elif kind == "EXCEPT" and at > self.span.start and following == "WEEKDAYS":
            self.excepts = True
        elif kind == "STOP":
            return self.marks.kind_at(at - 1) in ("THEN", "AND") and following in (".", ",")
        else:
            return kind in ("UP_TO", "MAX") and following == "FREQUENCY"
        return True

    def _set(self, at: int, name: str, value: object) -> None:
        if self.fields.setdefault(name, value) != value:
            self.marks.refuse(at)

    def _frequency(self, at: int, new: Frequency) -> None:
        old: Frequency | None = self.fields.get("frequency")
        if self.marks.kind_at(at - 1) in ("UP_TO", "MAX"):
            if old:
                hours = round(new.period * DAYS_IN[new.unit] * 24, 4)
                most = Limit(amount=Amount(values=(new.most_times or new.times,), unit="dose"), hours=hours)
                self.marks.tokens[at] = self.marks.tokens[at]._replace(value=most)
                self.marks.kinds[at] = "LIMIT"
                return
            # "With meals, up to 3 times a day" is not taken at will.
            if not self.fields.get("times"):
                self.fields["as_needed"] = True
        is_days_apart = (
            new.unit == "day" and new.times == 1 and new.period % 1 == 0 and not new.longest_period
        )
        if old is None or (old == Frequency() and (is_days_apart or self.marks.kind_at(at) == "DAYS_A_WEEK")):
            self.fields["frequency"] = new
        elif is_daily(old) and is_days_apart and new.period > 1:
            self._set(at, "days_apart", int(new.period))
        elif not rate_of(old).nests_with(rate_of(new)):
            self.marks.refuse(at)

    def _time(self, at: int, time: TimeOfDay) -> bool:
        times: list[TimeOfDay] = list(self.fields.get("times", ()))
        before = self.marks.kind_at(at - 1)
        if time.event in ("breakfast", "lunch", "dinner", "meals", "food", "dialysis") and not time.relation:
            if time.event in ("food", "dialysis"):
                return False
            # In "before breakfast and dinner", both are before.
            like = times[-1] if times and times[-1].relation else TimeOfDay(event="", relation="with")
            time = like.model_copy(update={"event": time.event})
        if times and not times[-1].relation and not times[-1].event[0].isdigit():
            # "Each evening at bedtime" and "each morning at 8 am" are one time each.
            is_later = times[-1].event in ("evening", "night") and time.event == "bedtime" and before != "AND"
            if is_later or (time.event[0].isdigit() and before in ("TIME", "BARE_TIME", "(")):
                times.pop()
        self.fields["times"] = tuple(dict.fromkeys([*times, time]))
        if before == "OR":
            self.marks.refuse(at)
        return True

    def _weekdays(self, days: tuple[int, ...]) -> None:
        if self.excepts:
            self.fields["weekdays"] = tuple(
                day for day in self.fields.get("weekdays", range(7)) if day not in days
            )
        else:
            self.fields["weekdays"] = tuple(sorted({*self.fields.get("weekdays", ()), *days}))

    def _settle(self) -> None:
        """Fills in what the words imply, and refuses those that contradict each other."""
        fields, times = self.fields, self.fields.get("times", ())
        named = len(slots_of(time for time in times if time.event != "meals"))
        frequency: Frequency | None = fields.get("frequency")
        if (frequency is None and self.says_daily and (named == 0 or len(slots_of(times)) == 1)) or (
            frequency is None and not times and self.days_before is not None and fields["days"] == 1
        ):
            fields["frequency"] = Frequency()
        elif frequency and not is_daily(frequency):
            on_days = len(fields.get("weekdays", ()))
            if on_days and (frequency.unit != "week" or frequency.times != on_days):
                self._refuse("WEEKDAYS")
            if self.says_daily and not self._places("DAYS_A_WEEK"):
                self._refuse("DAILY")
        elif frequency and named:
            # "Once a day, morning and night" has too many times, and "twice a day at bedtime" too few.
            rate = rate_of(frequency)
            is_start = frequency.unit != "day" and named == 1
            if not is_start and not (rate.low <= len(slots_of(times)) and named <= round(rate.high, 6)):
                self._refuse("TIME", "BARE_TIME")
        is_a_total = any(self.marks.kind_at(at - 1) in (*DOSE_KINDS, "ROUTE") for at in self._places("DAILY"))
        if frequency and is_a_total and rate_of(frequency).low > 1:
            self._refuse("DAILY")  # "20 mg daily, twice a day" may be 20 mg in all, or 40.
        if self._places("ALL_DOSES") and not self._has_room_for_its_doses():
            self._refuse("ALL_DOSES")
        if self._places("NOW") and self.marks.kind_at(self._places("NOW")[0] - 1) not in (
            "FOR",
            "FILLER",
            "START",
        ):
            if not fields.keys() & {"frequency", "times", "weekdays", "days"}:
                fields["doses"] = fields.get("doses", 1)
            elif self.marks.kind_at(self._places("NOW")[0] + 1) == "AND":
                self._refuse("NOW")

    def _has_room_for_its_doses(self) -> bool:
        """ "8 doses in all" must be what the rate and the length come to. It is of no one step of several."""
        step, rate = self.step, per_day(self.step)
        if len(self.span) < len(self.marks.tokens) or (step.as_needed and rate):
            return False
        if not (rate and step.days and step.doses):
            return True
        return rate.low * step.days - 1 < step.doses < rate.high * step.days + 1

    def _places(self, *kinds: str) -> list[int]:
        return [at for at in self.span if self.marks.tokens[at].kind in kinds]

    def _refuse(self, *kinds: str) -> None:
        self.marks.refuse(*self._places(*kinds))

    def _inherit(self, other: "_Part", *names: str) -> None:
        self.fields |= {name: other.fields[name] for name in names if name in other.fields}

    def follow(self, previous: "_Part") -> None:
        """Settles whether this step comes after the one before it, or goes beside it."""
        self.sequence = previous.sequence
        mine, theirs = self.step, previous.step
        is_apart = are_apart(mine, theirs) or self.is_on_other_days or previous.is_on_other_days
        if self.fields.keys() == {"dose"} and self.divider != "THEN" and is_bounded(theirs):
            self._refuse(
                *DOSE_KINDS
            )  # After a whole course, a bare amount is likelier the supply than a step.
        if self.divider == "ALTERNATING":
            self._alternate_with(previous)
        elif self.divider == "EXCEPT" and mine.weekdays and not theirs.weekdays:
            self.marks.use(self.span.start)
            previous.is_on_other_days = True
            if not mine.frequency and not mine.times:
                self._inherit(previous, "frequency", "times")
        elif (self.divider == "THEN" and not (is_apart and not is_bounded(theirs))) or (
            self.divider not in ("AND", "PLUS") and is_bounded(theirs) and not is_apart
        ):
            self._come_after(previous)
        elif self.divider in ("AND", "PLUS") and previous.fields.keys() == {"dose"}:
            # "One 5 mg tablet and one 2.5 mg tablet, once a day."
            previous.fields |= {name: value for name, value in self.fields.items() if name != "dose"}
        elif self.divider != "PLUS":
            self._go_beside(previous, is_apart)

    def _come_after(self, previous: "_Part") -> None:
        self.sequence += 1
        if not is_bounded(previous.step):
            self._refuse("THEN")
        next_day = None if previous.days_before is None else previous.days_before + previous.fields["days"]
        if None not in (self.days_before, next_day) and self.days_before != next_day:
            self._refuse("NUMBERED_DAYS")
        if "dose" not in self.fields:
            self._inherit(previous, "dose")
        if per_day(self.step) is None and self.fields.keys().isdisjoint({"doses", "as_needed"}):
            self._inherit(previous, "frequency", "times", "weekdays", "days_apart")

    def _go_beside(self, previous: "_Part", is_apart: bool) -> None:
        mine, theirs = self.step, previous.step
        if not is_apart and mine.as_needed == theirs.as_needed:
            self._refuse(*DOSE_KINDS)
        # A length or a need at the end of the sentence may be of this part, or of both.
        if mine.days and not theirs.days:
            self._refuse("LENGTH")
        if mine.as_needed and not theirs.as_needed and not theirs.frequency and self.divider != ".":
            self._refuse("AS_NEEDED")
        if mine.weekdays and not theirs.weekdays and not previous.is_on_other_days:
            self._refuse("WEEKDAYS")
        if mine.frequency and not theirs.frequency and not is_daily(mine.frequency):
            self._refuse("FREQUENCY")

    def _alternate_with(self, previous: "_Part") -> None:
        every_other_day = Frequency(period=2)
        if all(
            part.fields.get("frequency") in (None, Frequency(), every_other_day) for part in (self, previous)
        ):
            self.marks.use(self.span.start)
            self.fields |= {"frequency": every_other_day, "alternates": True}
            previous.fields["frequency"] = every_other_day
            previous._inherit(self, "days", "times")

    def fill_other_days(self, beside: list["_Part"]) -> None:
        if self.is_on_other_days:
            named = {day for part in beside if part is not self for day in part.fields.get("weekdays", ())}
            if 0 < len(named) < 7:
                self.fields["weekdays"] = tuple(day for day in range(7) if day not in named)
            else:
                self._refuse("OTHER_DAYS", "EXCEPT")
