"""The drugs that a sentence sends home, stops or holds."""

from functools import lru_cache

from homeward.chart.notes.deadlines import NO_TIMES, times_in
from homeward.chart.notes.products import Named, products_in, unknown_drug_in
from homeward.chart.notes.said import Passage, Said
from homeward.chart.notes.stances import DrugsSoFar, Stance, says_it_lasts, stance_of
from schemas.notes import StatementKind


def about_drugs(passage: Passage, so_far: DrugsSoFar) -> list[Said]:
    named = {part for each in passage.drugs for part in each.meaning.parts}
    if passage.section in ("earlier_medicines", "history") and not passage.has("ahead", "stopped"):
        so_far.at_home |= named
        return []
    may_be_a_list = passage.section in ("medicines", "stopped", "plan") or passage.has("leaving", "take")
    if passage.section == "allergies" or not (named or may_be_a_list):
        return []
    found, learnt = _read(passage, frozenset(so_far.at_home & named), frozenset(so_far.given_here & named))
    so_far.at_home |= learnt.at_home
    so_far.given_here |= learnt.given_here
    return found


@lru_cache(maxsize=8192)
def _read(passage: Passage, at_home: frozenset[str], given: frozenset[str]) -> tuple[list[Said], DrugsSoFar]:
    found, so_far = [], DrugsSoFar(set(at_home), set(given))
    for at, clause in enumerate(passage.clauses):
        for named in products_in(passage, clause):
            stance = stance_of(passage, at, named, so_far)
            if stance == "given":
                so_far.given_here.update(named.mention.meaning.parts)
            elif stance != "none":
                found.append(_said(passage, at, named, stance))
        if not passage.drugs_in(clause) and (name := unknown_drug_in(passage, clause)):
            quote = passage.quote(clause.start, _end_of_directions(passage, at))
            kind: StatementKind = "stop" if passage.section == "stopped" else "medicine"
            found.append(Said(kind, quote, name, is_lasting=True))
    return found, so_far


def _said(passage: Passage, at: int, named: Named, stance: Stance) -> Said:
    clause, mention = passage.clauses[at], named.mention
    end = _end_of_directions(passage, at) if named.is_last else named.end
    if stance == "take":
        is_short = named.is_first and mention.start - clause.start < 30
        quote = passage.quote(clause.start if is_short else mention.start, end)
    else:
        quote = passage.quote(*_with_its_verb(passage, at, end), around=mention.start)
    times = times_in(passage.text[mention.end : end], passage.today)
    if stance == "stop" and times == NO_TIMES and named.is_first and named.is_last:
        times = passage.times(clause)
    if stance == "take" and not clause.own.has("begin"):
        times = times._replace(due=None)
    elif stance == "stop" and ("until" in named.after.words or "before" in named.before.words):
        times = times._replace(due=None, lasts=times.lasts or times.due)
    return Said(
        "medicine" if stance == "take" else "stop",
        quote,
        passage.text[mention.start : mention.end],
        times,
        mention.meaning.ingredients,
        is_lasting=says_it_lasts(passage, clause),
        is_a_hold=stance == "stop"
        and (clause.has("hold") or bool({"until", "now", "while"} & set(clause.own.words))),
        settles=stance == "resumed" or (stance == "take" and clause.has("resume") and not times.due),
    )


def _with_its_verb(passage: Passage, at: int, end: int) -> tuple[int, int]:
    """A drug in a list is quoted with the clause that says what becomes of the list."""
    clauses = passage.clauses
    says_so = [each for each in clauses if each.own.has("stop", "stopped", "forbid", "replacing", "replaced")]
    nearest = min(says_so, key=lambda each: abs(each.start - clauses[at].start), default=clauses[at])
    opens_with_a_time = at == 1 and clauses[0].is_bare and clauses[0].own.words[:1] == ["after"]
    start = 0 if opens_with_a_time else min(nearest.start, clauses[at].start)
    return start, max(nearest.end, end, clauses[at].end)


def _end_of_directions(passage: Passage, at: int) -> int:
    """Directions run on past commas: "50 mg, one tablet, for five days"."""
    end = passage.clauses[at].end
    for clause in passage.clauses[at + 1 :]:
        goes_on = (clause.is_bare and clause.joint in (",", "and")) or clause.joint == "then"
        is_another_thing = clause.own.has("clinician", "test", "service", "topic") or passage.drugs_in(clause)
        if not goes_on or is_another_thing or unknown_drug_in(passage, clause):
            break
        end = clause.end
    return end
