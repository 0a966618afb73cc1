"""Whatever the writer says, the parser reads back."""

from hypothesis import given, settings
from hypothesis import strategies as st

from homeward.dosing.parser import parse
from homeward.dosing.writer import english
from schemas.dosing import Amount, Day, Dose, DoseStep, Dosing, Frequency, Hold, Limit, TimeOfDay


def amounts(units, values):
    ranges = st.lists(st.sampled_from(values), min_size=1, max_size=2, unique=True).map(sorted)
    return st.builds(Amount, values=ranges.map(tuple), unit=st.sampled_from(units))


WEIGHTS = amounts(["mg", "mcg", "g", "unit", "mEq", "mL"], [0.125, 0.5, 2.5, 10, 37.5, 650, 1000, 50_000])
COUNTS = amounts(["tablet", "capsule", "puff", "drop", "patch"], [1, 1.5, 2, 3])
STRENGTHS = st.builds(Amount, values=st.sampled_from([(0.5,), (25,), (500,)]), unit=st.just("mg"))
DOSES = st.one_of(
    st.builds(Dose, amount=WEIGHTS | COUNTS),
    st.builds(Dose, amount=COUNTS, strength=STRENGTHS),
    st.builds(Dose, amount=COUNTS, same_as=STRENGTHS),
)
FREQUENCIES = st.one_of(
    st.builds(Frequency, times=st.integers(1, 6)),
    st.builds(Frequency, times=st.integers(1, 2), most_times=st.integers(3, 4)),
    st.builds(Frequency, times=st.integers(1, 3), unit=st.sampled_from(["week", "month"])),
    st.builds(Frequency, period=st.sampled_from([2, 6, 8, 12, 48, 72]), unit=st.just("hour")),
    st.builds(Frequency, period=st.just(4), longest_period=st.sampled_from([6, 8]), unit=st.just("hour")),
    st.builds(Frequency, period=st.integers(2, 12), unit=st.sampled_from(["day", "week", "month"])),
)
MORNINGS = st.sampled_from(
    [
        TimeOfDay(event="morning"),
        TimeOfDay(event="08:00"),
        TimeOfDay(event="breakfast", relation="with"),
        TimeOfDay(event="breakfast", relation="before", minutes=30),
    ]
)
EVENINGS = st.sampled_from(
    [TimeOfDay(event="bedtime"), TimeOfDay(event="18:30"), TimeOfDay(event="dinner", relation="after")]
)
WEEKDAYS = st.lists(st.integers(0, 6), min_size=1, max_size=6, unique=True).map(sorted).map(tuple)
TIMINGS = st.one_of(
    st.fixed_dictionaries({"frequency": FREQUENCIES}),
    st.fixed_dictionaries({"times": st.tuples(MORNINGS | EVENINGS)}, optional={"weekdays": WEEKDAYS}),
    st.fixed_dictionaries({"frequency": st.just(Frequency(times=2)), "times": st.tuples(MORNINGS, EVENINGS)}),
    st.fixed_dictionaries({"frequency": st.builds(Frequency, times=st.integers(1, 2)), "weekdays": WEEKDAYS}),
)
DAYS = st.builds(Day, month=st.integers(1, 12), day=st.integers(1, 28), year=st.none() | st.just(2027))
LENGTHS = st.one_of(
    st.fixed_dictionaries({"days": st.integers(1, 90)}),
    st.fixed_dictionaries({"fewest_days": st.just(5), "days": st.integers(6, 14)}),
    st.fixed_dictionaries({"doses": st.integers(2, 20)}),
    st.fixed_dictionaries({"end": DAYS}, optional={"start": DAYS}),
)
LIMITS = st.builds(Limit, amount=STRENGTHS, hours=st.sampled_from([None, 6, 24, 168]))
HOLDS = st.builds(Hold, value=st.sampled_from([50, 90, 100]))


@st.composite
def steps(draw):
    """A course of up to three steps, or a morning and an evening dose."""
    if draw(st.integers(0, 4)) == 0:
        return tuple(DoseStep(dose=draw(DOSES), times=(draw(times),)) for times in (MORNINGS, EVENINGS))
    count = draw(st.integers(1, 3))
    found = []
    for sequence in range(1, count + 1):
        length = draw(LENGTHS if sequence < count else LENGTHS | st.just({}))
        as_needed = sequence == count and draw(st.booleans())
        found.append(
            DoseStep(sequence=sequence, dose=draw(DOSES), as_needed=as_needed, **draw(TIMINGS), **length)
        )
    return tuple(found)


DOSINGS = st.builds(
    Dosing,
    steps=steps(),
    limits=st.lists(LIMITS, max_size=1).map(tuple),
    holds=st.lists(HOLDS, max_size=2).map(tuple),
    site=st.sampled_from([None, "left eye", "feeding tube"]),
)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(DOSINGS, st.sampled_from([None, "oral", "subcutaneous", "inhaled"]))
def test_any_dosing_survives_being_written_and_parsed(dosing, route):
    parsed = parse(english().dosing(dosing, route))
    assert (parsed.dosing, parsed.notes, parsed.unread) == (dosing, (), ())
