"""Text to typed dosing. Every word ends in the dosing, in a note for the patient, or in `unread`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from homeward.dosing.comments import is_comment, repeats_in_minutes, with_restated_dose
from homeward.dosing.grammar import phrases
from homeward.dosing.rates import per_day
from homeward.dosing.steps import DOSE_KINDS, TIMING_KINDS, read_steps
from homeward.dosing.tokens import Token, is_misspelt, opening
from homeward.dosing.units import is_count
from homeward.knowledge.terminology.drugs import formulary
from schemas.dosing import DoseStep, Dosing, Frequency, Hold, Limit

_DOSING_KINDS = DOSE_KINDS | TIMING_KINDS
# Alone, these say nothing.
_LINKS = {"FILLER", "VERB", "A", "AND", "AT", "IN", "OF", "ON", "PER", "TO", "THROUGH"}
_LINKS |= {"TOTAL", "FORM", "MEASURE", "WEIGHT"}
_LINKS |= {"START", "EVERY", "AT_ONCE", "PLUS", "THEN", "NOW", "FOR", *".,:-/()"}
# Left over, these could change how much is taken or when.
_TELLING = {"CHANGE", "CLOCK", "DATE", "DAY", "MONTH", "REPEATS", "TIMES", "X", "OTHER", "MAX"}
_TELLING |= {"UP_TO", "DAILY_MAX", "ALTERNATING", "STOP", "UNREAD"}
_OPENS_AN_ASIDE = {"ASIDE", "IF", "HOLD"}
_IN_A_PURPOSE = {"WORD", "SIGN", "SIDE", "READING", "NUMBER", "OTHER_MEASURE", "FILLER"}
_IN_A_PURPOSE |= {"A", "OF", "TO", "OR", "AND", "IN", *"-/()"}
_IN_A_HOLD = {"HOLD", "IF", "FOR", "READING", "OR", "FILLER", ",", "/", ":", "(", ")"}


@dataclass(frozen=True)
class Parsed:
    dosing: Dosing
    # Conditions and teaching, such as "do not crush". They reach the patient as they were written.
    notes: tuple[str, ...] = ()
    # Words that bear on an amount or a time, and were not understood. With any, `dosing` is only a part.
    unread: tuple[str, ...] = ()
    # A note says to repeat the dose within minutes.
    repeats_in_minutes: bool = False


@lru_cache(maxsize=16384)
def parse(text: str) -> Parsed:
    return _Parser(text).parsed()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.notes: list[str] = []
        self.unread: list[str] = []
        self.holds: list[Hold] = []
        self.purpose: str | None = None
        # The phrases that are left once asides, purposes and the supply are taken out.
        self.kept: list[Token] = []
        self.has_dose = False
        self.has_timing = False
        self.has_ended = False
        self.repeats_in_minutes = False

    def parsed(self) -> Parsed:
        found = list(phrases(self.text))
        table = _start_of_a_scale(found)
        for sentence in _sentences(found[:table]):
            self._sentence(sentence)
        self._note(found[table:])
        steps, left = read_steps(self.kept)
        limits = self._limits(steps, left)
        self._account_for(left)
        dosing = Dosing(
            steps=tuple(steps),
            limits=tuple(limits),
            holds=tuple(self.holds),
            site=next((token.value for token in left if token.kind == "SITE"), None),
            sliding_scale=any(token.kind == "SCALE" for token in found),
            purpose=self.purpose,
        )
        notes, unread = tuple(dict.fromkeys(self.notes)), tuple(dict.fromkeys(self.unread))
        return Parsed(dosing, notes, unread, self.repeats_in_minutes)

    def _sentence(self, sentence: list[Token]) -> None:
        *words, stop = sentence
        words = _without_supply(words)
        kinds = {token.kind for token in words}
        if self.has_ended and kinds.isdisjoint(DOSE_KINDS):
            self._note(words)  # After "Then stop", "This ends a 5 day course" is no further step.
            return
        self.has_ended = [token.kind for token in words[-2:]] == ["THEN", "STOP"]
        if self.has_dose and self._comment(words):
            return
        if words and words[0].kind == "WORD" and self.has_timing and self.has_dose:
            # "Weigh yourself every morning" is not about the medicine.
            is_of_the_dose = opening(self.text, words)[0] == "keeps"
            ends = frozenset({"LENGTH", "ENDS"} if is_of_the_dose else {"LENGTH"})
            gives_the_length = not kinds.isdisjoint(ends) and not _has(self.kept, ends)
            changes_it = not kinds.isdisjoint({*DOSE_KINDS, "CHANGE", "STOP", "EXCEPT"})
            self._aside(words, is_telling=changes_it or gives_the_length)
            return
        at = 0
        while at < len(words):
            at = self._phrase(words, at)
        self.kept.append(stop)

    def _comment(self, words: list[Token]) -> bool:
        """Takes a sentence that leaves the dosing as it is. The patient gets it as it was written."""
        if restated := with_restated_dose(self.text, words, self.kept):
            self.kept = restated
        elif is_comment(self.text, words, self.kept):
            self.kept += [token for token in words if token.kind == "LIMIT" and token.value.hours]
            self.repeats_in_minutes |= repeats_in_minutes(self.text, words)
        else:
            return False
        self._note(words)
        return True

    def _phrase(self, words: list[Token], at: int) -> int:
        """Deals with what begins here, and returns where the next thing begins."""
        token = words[at]
        if token.kind in _OPENS_AN_ASIDE:
            end = self._end_of_aside(words, at)
            # A dose that hangs on a condition is no standing dose.
            self._aside(words[at:end], is_telling=not self.has_dose and _has(words[end:], DOSE_KINDS))
            return end
        if token.kind in ("FOR", "AS_NEEDED") and (end := _end_of_purpose(words, at)) > at + 1:
            if words[at + 1].kind == "NUMBER":
                self.unread.append(self._words(words[at:end]))  # "For 14 dyas" is no purpose.
            self.purpose = self.purpose or self.text[token.end : words[end - 1].end].strip(" :-(")
            self.kept.append(token)
            return end
        if token.kind == "LIMIT" and not self.has_dose and self._words([token]).lower().startswith("up to"):
            return self._up_to(token, at)
        self.has_dose = self.has_dose or token.kind in DOSE_KINDS
        self.has_timing = self.has_timing or token.kind in TIMING_KINDS
        self.kept.append(token)
        return at + 1

    def _up_to(self, token: Token, at: int) -> int:
        """With no other dose, "up to 2 tablets every 6 hours" is a dose that is taken as needed."""
        limit: Limit = token.value
        if limit.amount.unit in ("", "dose") or (limit.hours or 0) >= 24:
            self.kept.append(token)
            return at + 1
        self.kept += [token._replace(kind="AMOUNT", value=limit.amount), token._replace(kind="AS_NEEDED")]
        if limit.hours:
            self.kept.append(
                token._replace(kind="FREQUENCY", value=Frequency(period=limit.hours, unit="hour"))
            )
        self.has_dose = True
        return at + 1

    def _end_of_aside(self, words: list[Token], at: int) -> int:
        in_brackets = at > 0 and words[at - 1].kind == "("
        for index in range(at + 1, len(words)):
            kind = words[index].kind
            if (kind == ")" and in_brackets) or (kind == "THEN" and words[at].kind != "IF"):
                return index
            if kind in DOSE_KINDS and not self.has_dose and words[at].kind == "IF":
                return index
            if kind == "LIMIT" and words[index - 1].kind in (",", "("):
                return index
        return len(words)

    def _aside(self, words: list[Token], *, is_telling: bool) -> None:
        readings = [token.value for token in words if token.kind == "READING"]
        if readings and words[0].kind == "HOLD" and all(token.kind in _IN_A_HOLD for token in words):
            self.holds += readings
            return
        skips_days = words[0].kind == "HOLD" or self._words(words[:1]).lower() in ("never", "not", "do not")
        if is_telling or (skips_days and any(map(_names_days, words))):
            self.unread.append(self._words(words))
        else:
            self._note(words)

    def _limits(self, steps: list[DoseStep], left: list[Token]) -> list[Limit]:
        limits = []
        unit = next((step.dose.amount.unit for step in steps if step.dose), "dose")
        for token in (token for token in left if token.kind == "LIMIT"):
            limit: Limit = token.value
            if limit.amount.unit:
                limits.append(limit)
            elif is_count(unit):
                limits.append(Limit(amount=limit.amount.model_copy(update={"unit": unit}), hours=limit.hours))
            elif _could_count_doses(limit, steps):
                self._note([token])
            else:
                self.unread.append(self._words([token]))
        return limits

    def _account_for(self, left: list[Token]) -> None:
        """`left` has a USED token in the place of each that a step took."""
        for sentence in _sentences(left):
            runs = [
                list(run)
                for is_used, run in groupby(
                    sentence[:-1], lambda t: t.kind in ("USED", "LIMIT", "SITE", "SCALE")
                )
                if not is_used
            ]
            for run in (run for run in runs if not all(token.kind in _LINKS for token in run)):
                if _is_telling(run):
                    self.unread.append(self._words(run))
                elif run[-1] is sentence[-2] or run[0].kind == "RELATION":
                    self._note(run)
                elif not (run[0] is left[0] and formulary().mentions(self._words(run))):
                    # "Dissolve" and "in water" make sense only in their sentence.
                    self._note(sentence[:-1])

    def _note(self, words: list[Token]) -> None:
        note = self._words(words) if words else ""
        if any(character.isalnum() for character in formulary().without_drugs(note)):
            self.notes.append(note)

    def _words(self, words: list[Token]) -> str:
        words_only = self.text[words[0].start : words[-1].end].strip(" ,.;:-")
        return words_only if words_only.count("(") == words_only.count(")") else words_only.strip("() ,")


def _could_count_doses(limit: Limit, steps: list[DoseStep]) -> bool:
    """Whether the schedule allows that many. After "5 mg every 4 hours", "max 30 a day" must be a weight."""
    rate = per_day(steps[0]) if len(steps) == 1 and steps[0].as_needed else None
    return bool(rate and limit.hours and max(limit.amount.values) <= rate.high * limit.hours / 24)


def _sentences(found: list[Token]) -> Iterator[list[Token]]:
    """Each ends with its full stop, even if the text has none."""
    sentence: list[Token] = []
    for token in found:
        sentence.append(token)
        if token.kind == ".":
            yield sentence
            sentence = []
    if sentence:
        yield [*sentence, Token(".", None, sentence[-1].end, sentence[-1].end)]


def _has(words: list[Token], kinds: frozenset[str]) -> bool:
    return any(token.kind in kinds for token in words)


def _start_of_a_scale(found: list[Token]) -> int:
    """Where a table of doses by a reading begins: "glucose 151-200: 2 units; 201-250: 4 units"."""
    is_scale = False
    for at, token in enumerate(found[:-1]):
        is_scale = is_scale or token.kind == "SCALE"
        opens_a_row = (
            token.kind == "SIGN" and found[at + 1].kind == "NUMBER" and len(found[at + 1].value.values) > 1
        )
        if opens_a_row or (is_scale and token.kind in ("NUMBER", "READING", "SIDE")):
            while is_scale and found[at - 1].kind in ("AMOUNT", "FOR", "IF", "SIGN", "VERB"):
                at -= 1
            return at
    return len(found)


def _without_supply(words: list[Token]) -> list[Token]:
    kept: list[Token] = []
    in_supply = False
    for at, token in enumerate(words):
        # Oracle Health gives the quantity before the refills: "for 10 day(s), 30 cap, 0 Refill(s)".
        around = [each.kind for each in words[max(at - 1, 0) : at + 3]]
        is_quantity = (
            around == [",", "AMOUNT", ",", "SUPPLY"] and _has(kept, TIMING_KINDS) and _has(kept, DOSE_KINDS)
        )
        in_supply = token.kind == "SUPPLY" or is_quantity or (in_supply and token.kind != ",")
        if not in_supply:
            kept.append(token)
    return kept


def _end_of_purpose(words: list[Token], at: int) -> int:
    """The end of "for chest pain", or of "PRN nausea"."""
    end = at + 1
    for index in range(at + 1, len(words)):
        kind = words[index].kind
        opens = index == at + 1 and (kind == ":" or (kind == "BARE_TIME" and words[at].kind == "FOR"))
        if kind not in _IN_A_PURPOSE and not opens:
            break
        if (
            kind in ("WORD", "SIGN", "READING")
            or (kind == "NUMBER" and words[index - 1].kind == "SIDE")
            or (kind == ")" and end == index and any(token.kind == "(" for token in words[at:index]))
        ):
            end = index + 1
    return end


def _names_days(token: Token) -> bool:
    return token.kind == "WEEKDAYS" or (token.kind == "TIME" and token.value.event == "dialysis days")


def _is_telling(run: list[Token]) -> bool:
    for at, token in enumerate(run):
        following = run[at + 1] if at + 1 < len(run) else None
        if token.kind == "WORD" and isinstance(token.value, str) and is_misspelt(token.value):
            return True
        if token.kind in _TELLING or (token.kind == "PERIOD" and token.value not in ("minute", "hour")):
            return True
        if token.kind == "DEADLINE" and token.value >= 24:
            return True
        # "Type 2" and "30 minutes" are no dose.
        is_named = (at > 0 and run[at - 1].kind in ("WORD", "SIDE")) or (
            following and following.kind == "PERIOD"
        )
        if token.kind == "NUMBER" and not is_named:
            return True
    return False
