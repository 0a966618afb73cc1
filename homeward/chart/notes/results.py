"""The results that a sentence says are not back, and the findings that it says need following up."""

from collections.abc import Iterator
from itertools import takewhile

from homeward.chart.notes.clauses import Clause
from homeward.chart.notes.said import Passage, Said
from homeward.chart.results.negation import is_denied
from homeward.knowledge.terminology.labs import labs_in

_LIKEWISE = (["as", "is"], ["as", "are"], ["so", "is"], ["so", "are"])
_SAYS_NOTHING = {"result", "results", "report", "read", "reading", "test", "tests", "testing"}


def about_results(passage: Passage) -> Iterator[Said]:
    if passage.section == "pending":
        yield from _listed_as_pending(passage)
    elif passage.has("pending") or any(map(_is_not_had_yet, passage.clauses)):
        yield from _pending(passage)
    elif passage.has("resulted") and passage.has("sample"):
        for clause in passage.clauses:
            if clause.own.has("sample") and not clause.own.has("ahead", "if"):
                yield Said("pending", "", _sample_in(clause), settles=True)
    if passage.has("finding"):
        yield from _findings(passage)


def _listed_as_pending(passage: Passage) -> Iterator[Said]:
    first = passage.clauses[0]
    if first.own.place_of("no", "waived") == 0 or first.own.words in (["n", "a"], ["none"]):
        yield Said("pending", "", "", settles=True, is_lasting=True)
        return
    named = [each for each in passage.clauses if each.is_bare and _is_an_item(each)]
    if not named and (passage.sentence.opens_item or passage.sentence.heading) and first.tense != "ahead":
        named = [first]
    for at, clause in enumerate(named):
        end = named[at + 1].start if at + 1 < len(named) else len(passage.text)
        quote = passage.quote(clause.start if at else 0, end).removesuffix(" and")
        yield Said("pending", quote, _sample_in(clause), is_lasting=True)


def _is_an_item(clause: Clause) -> bool:
    """As against a remark on the item before it, such as "collected 3/7"."""
    return clause.own.has("sample", "test") or (not clause.joint and not clause.own.has("person"))


def _pending(passage: Passage) -> Iterator[Said]:
    quoted_until = 0
    for at, clause in enumerate(passage.clauses):
        if not _awaits_a_result(clause):
            continue
        earlier = [each for each in passage.clauses[: at + 1] if each.start >= quoted_until]
        named = _subjects(passage, earlier)
        is_vague = not clause.own.has("surely_pending")
        if (is_vague and not named) or _is_a_preposition(passage, clause):
            continue
        if not named and quoted_until:
            continue
        for each in named or earlier[:1]:
            is_lasting = passage.has("after_discharge", "ahead")
            quote = passage.quote(each.start, clause.end, clause.start)
            yield Said("pending", quote, _sample_in(each), is_lasting=is_lasting)
        quoted_until = clause.end
        for each in takewhile(lambda each: each.is_bare and each.has("pending"), passage.clauses[at + 1 :]):
            if not each.own.has("pending") and each.own.has("sample", "test"):
                yield Said("pending", passage.quote(each.start, each.end), _sample_in(each), is_lasting=True)
        for each in passage.clauses[at + 1 : at + 2]:
            if each.own.words[:2] in _LIKEWISE and not each.own.has("pending", "paperwork"):
                yield Said(
                    "pending", passage.quote(clause.start, each.end), _sample_in(each), is_lasting=True
                )


def _awaits_a_result(clause: Clause) -> bool:
    own = clause.own
    if own.has("resulted") and {"sent", "reference"} & set(own.words):
        return False
    if not own.has("pending"):
        return _is_not_had_yet(clause)
    is_negative_so_far = "growth" in own.words or own.has("resulted")
    if own.words[-1] == "none" or (own.comes_before("no", "pending") and not is_negative_so_far):
        return False
    return own.has("sample") or not own.has("paperwork")


def _is_not_had_yet(clause: Clause) -> bool:
    return "yet" in clause.own.words and clause.own.has("no", "forbid") and clause.own.has("sample")


def _is_a_preposition(passage: Passage, clause: Clause) -> bool:
    """As in "he was given Zosyn pending cultures"."""
    is_before_its_noun = clause.own.comes_before("pending", "sample", "test", "follow_up", "clinician")
    is_of_a_drug = bool(passage.drugs_in(clause)) or clause.own.has("given", "hold")
    return is_before_its_noun and (is_of_a_drug or (clause.tense == "past" and "pending" in clause.own.words))


def _subjects(passage: Passage, clauses: list[Clause]) -> list[Clause]:
    """The last clause that names a test, with those that are listed before it."""
    found: list[Clause] = []
    for clause in reversed(clauses[-5:]):
        names_one = _sample_in(clause) or clause.own.has("test") or labs_in(passage.words_of(clause))
        if found and not (names_one and clause.is_bare):
            break
        if names_one:
            found.insert(0, clause)
    return found or [clause for clause in clauses[-1:] if clause.own.has("sample")]


def _sample_in(clause: Clause) -> str:
    """Such as "blood culture", by which a later note's result is matched with it."""
    words = clause.own.words
    for phrase in clause.own.phrases:
        if "sample" in phrase.tags and phrase.words not in _SAYS_NOTHING:
            spelt_out = {"bcx": "blood culture", "ucx": "urine culture", "cx": "culture", "path": "pathology"}
            noun = spelt_out.get(phrase.words, phrase.words.removesuffix("s"))
            source = next(
                (each for each in ("blood", "urine", "sputum", "wound", "stool") if each in words), ""
            )
            return f"{source} {noun}" if source and noun == "culture" else noun
    return ""


def _findings(passage: Passage) -> Iterator[Said]:
    """A mass that was the reason for the stay is the team's business already."""
    is_followed = passage.has("ahead", "advised") and passage.has("redo", "follow_up", "after_discharge")
    for clause in passage.clauses:
        things = clause.own.things("finding")
        is_measured = things[:1] == ["nodule"] and bool({"mm", "cm"} & set(clause.own.words))
        if not things or not (passage.has("incidental") or is_followed or is_measured):
            continue
        word = next(phrase.words for phrase in clause.own.phrases if "finding" in phrase.tags).split()[0]
        start = passage.text.lower().find(word, clause.start)
        is_dismissed = passage.has("waived") or (passage.has("harmless") and not is_followed)
        if not (
            is_dismissed or clause.own.has("relative") or is_denied(passage.text, start, start + len(word))
        ):
            times = [passage.times(each) for each in passage.clauses if each.start >= clause.start]
            due = next((each for each in times if each.due and each.due > 0), times[0]._replace(due=None))
            yield Said("finding", passage.quote(0, len(passage.text), start), things[0], due, is_lasting=True)
            return
