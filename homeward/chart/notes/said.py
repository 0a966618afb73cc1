"""What one sentence says, before it is weighed against the other notes."""

import re
from dataclasses import dataclass
from datetime import date

from homeward.chart.notes.clauses import Clause, clauses_of
from homeward.chart.notes.deadlines import NO_TIMES, Times, times_in
from homeward.chart.notes.layout import Sentence
from homeward.knowledge.terminology.drugs import Drug, Mention, formulary, never_left_out_alone
from schemas.base import one_line
from schemas.notes import LONGEST_QUOTE, StatementKind

# Under these headings, a fragment with no verb is about the time after discharge.
AHEAD_SECTIONS = frozenset(
    {"medicines", "stopped", "follow_up", "orders", "services", "instructions", "plan"}
)
# Under these, so is every item.
LISTING_SECTIONS = ("follow_up", "orders", "services", "instructions")
# With one of its strengths, "ASA" is no anesthetic class.
_ASPIRIN = re.compile(r"\bASA (?:75|81|162|325)\b")
# Once its drug is taken out. A reason or a length makes it a hold for now.
_ONLY_A_HOLD = re.compile(r"\W*hold(?:\W+(?:your|the|it|this|that|next|dose|of|and|or))*\W*", re.IGNORECASE)
_REASON_TO_SKIP = re.compile(
    r"(?:<|\b(?:under|below|less than)) ?\d|\b(?:low|slow|faint|dizz|light.?headed|vomit|diarrh|dehydrat)"
    r"|\b(?:cannot|can't|unable to) (?:eat|drink|keep)",
    re.IGNORECASE,
)
_HAS_HAPPENED_BEFORE = re.compile(
    r"\b(?:again|back|recurs?|returns?|still|continues?|persists?|wors\w+)\b", re.I
)
_NO_DRUGS = ("oxygen", "glucose", "saline", "ns", "lr", "lipase", "amylase", "albumin", "caffeine")


@dataclass(slots=True)
class Said:
    kind: StatementKind
    quote: str
    subject: str
    times: Times = NO_TIMES
    ingredients: tuple[str, ...] = ()
    about: str | None = None
    # Of a barrier that only general words for trouble show.
    is_vague: bool = False
    # It says in so many words that it is for after the discharge, or for good.
    is_lasting: bool = False
    is_a_hold: bool = False
    # Of a barrier that is told as part of why the patient came in.
    is_history: bool = False
    # It says that the thing is over: a drug resumed, a result back, equipment delivered.
    settles: bool = False
    pointed_out_by_model: bool = False


class Passage:
    """A sentence, parsed. `today` is the day of its note."""

    def __init__(self, sentence: Sentence, today: date) -> None:
        self.sentence, self.today = sentence, today
        self.text, self.section = sentence.text, sentence.section
        self.clauses = clauses_of(sentence)
        self.tags: frozenset[str] = frozenset().union(*[clause.own.tags for clause in self.clauses])
        self.drugs = self._drugs()
        self._times: dict[int, Times] = {}

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def words_of(self, clause: Clause) -> str:
        return self.text[clause.start : clause.end]

    def times(self, clause: Clause) -> Times:
        if clause.start not in self._times:
            self._times[clause.start] = times_in(self.words_of(clause), self.today)
        return self._times[clause.start]

    def _drugs(self) -> list[Mention[Drug]]:
        if not any(clause.own.may_name_a_drug for clause in self.clauses):
            return []
        speaks_of_drugs = self.has("leaving", "take", "stop", "stopped") and not self.has("redo", "test")
        is_a_list = speaks_of_drugs or self.section in ("medicines", "stopped", "allergies")
        is_a_list = is_a_list or bool(_ASPIRIN.search(self.text))
        return [each for each in formulary().mentions(self.text, is_a_list) if each.words not in _NO_DRUGS]

    def drugs_in(self, clause: Clause) -> list[Mention[Drug]]:
        return self.drugs and [each for each in self.drugs if clause.start <= each.start < clause.end]

    def is_answered_no(self, clause: Clause) -> bool:
        """As on a form: "Home oxygen: no"."""
        return clause.own.words[-1:] in (["no"], ["none"]) or "| no" in self.words_of(clause).lower()

    def is_conditional(self, clause: Clause) -> bool:
        """An "if" that opens the sentence governs all of it. A later one governs the clause before it."""
        if "if" not in self.tags:
            return False
        at = next(at for at, each in enumerate(self.clauses) if each is clause)
        if any(each.own.place_of("if") == 0 and each.joint != "," for each in self.clauses[:at]):
            return True
        words = clause.own.words
        following = self.clauses[at + 1 : at + 2]
        is_tail = any(each.own.place_of("if") == 0 and each.joint == "," for each in following)
        return (
            self._is_a_sick_day_rule(clause, following)
            or (clause.own.has("if") and not {"sooner", "earlier"} & set(words))
            or is_tail
        )

    def _is_a_sick_day_rule(self, clause: Clause, following: list[Clause]) -> bool:
        """In "hold it and call if your pulse is slow" the "if" governs both. Another "if" may not."""
        calls = [each for each in following if each.joint == "and" and each.own.comes_before("call", "if")]
        if not calls or not _ONLY_A_HOLD.fullmatch(formulary().without_drugs(self.words_of(clause))):
            return False
        if any(never_left_out_alone().intersection(each.meaning.parts) for each in self.drugs):
            return False
        condition = self.text[calls[0].start :]
        return bool(_REASON_TO_SKIP.search(condition)) and not _HAS_HAPPENED_BEFORE.search(condition)

    def quote(self, start: int, end: int, around: int | None = None) -> str:
        return quoted(self.text, start, end, around)


def quoted(text: str, start: int, end: int, around: int | None = None) -> str:
    """Cut at whole words to the longest quotation, keeping the place `around` in view."""
    if end - start > LONGEST_QUOTE:
        earliest = (around or start) - LONGEST_QUOTE // 2
        if earliest > start:
            start = text.find(" ", earliest, end) + 1 or earliest
        if end - start > LONGEST_QUOTE:
            space = text.rfind(" ", start, start + LONGEST_QUOTE)
            end = space if space > start else start + LONGEST_QUOTE
    words = text[start:end]
    return (" ".join(words.split()) if words.isprintable() else one_line(words)).strip(" ,;.")
