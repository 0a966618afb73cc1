"""A note's sentences, each with the section that it stands in."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from homeward.chart.notes.lexicon import table, tagged

# These hold a list. Its section ends where the list does, with or without a new heading.
_LISTS = {"allergies", "stopped", "earlier_medicines", "medicines", "some_medicines", "pending", "family"}
_BULLET = r"(?:[-*\u2022\u2013#>]+|\[ ?\]|\(?\d{1,2}[.)](?!\d)|[a-h]\))"
_MARKER = re.compile(rf"[\s,]*(?:{_BULLET}\s*)*")
_ITEM = re.compile(rf"\s*{_BULLET}")
_DONE = re.compile(r"\s*[-*]?\s*\[[xX]\]")
_HEADING = re.compile(r"([A-Za-z][A-Za-z/&'(), -]{0,70}):(?!\d)[\s,]*")
# A form joins a label to its answer with dots, a dash or the bar of a table.
_LABEL = re.compile(r"[\s|]*([A-Za-z][A-Za-z/ ]{1,30}?) *(?:\.{3,}|_{3,}| [-\u2013\u2014] |\|) *(?=\w)")
_LABELLED = ("allergies", "pending")
_PATIENTS_QUESTION = re.compile(
    r"(?:what|which|when|who|how|why|where)\b[\w ',-]*\b(?:I|my|next)\b[\w ',-]*\?", re.I
)
_BOX = re.compile(r"\s*[-*]?\s*\[([xX ]?)\]\s*")
_COLUMN = re.compile(r"\b(?:reactions?|severity|date|status|noted)\b", re.IGNORECASE)
_LIES_AHEAD = re.compile(r"\bin \d+ ?(?:d|days?|weeks?|wks?)\b|\beval\w* (?:and|&) treat", re.IGNORECASE)
_NAMES_WHAT_IS_LISTED = re.compile(r"\b(?:med(?:icine|ication)?s|results|tests)\b", re.IGNORECASE)
_BARE_HEADING = re.compile(r"[A-Za-z][A-Za-z/&' -]{2,70}")
# A patient's copy does not capitalise its headings.
_PATIENTS_HEADING = re.compile(
    r"your (?:\w+ )?allergies|(?:your )?(?:new|changed|stopped) medic\w+"
    r"|(?:keep|start|stop) taking(?: these)?|do not take(?: these)?(?: any ?more)?",
    re.IGNORECASE,
)
# After a heading in capitals: a remark in brackets, or the headings of further columns.
_BESIDE_A_HEADING = re.compile(r" \([A-Z ]+\)$| {3,}(?:INDICATION|REASON|DOSE|DIRECTIONS|LAST)[A-Z /]*$")
# Dictation runs its headings and numbered items together on one line.
_BREAK = re.compile(
    r"(?:[.!;]|\?(?!\s*(?:\||[Nn]o\b|[Yy]es\b|N\b|Y\b)))[\"')]?(?:[\s,]+|(?=[A-Z][A-Z]+))"
    r"|, ?(?=\d{1,2}[.)] +[A-Z])|,(?=[A-Z][A-Z /&-]{3,40}:)|  (?=[A-Z][A-Z /&-]{3,40}:)"
)
_TITLE = re.compile(r"\b(?:drs?|mrs?|st|vs|approx|e\.g|i\.e|(?-i:Ms))$", re.IGNORECASE)
_SHORTHAND = re.compile(r"(?:\b[a-z]|\b(?:mg|mcg|tabs?|hrs?|wks?|mos?|min|oz|lbs?|etc))$", re.IGNORECASE)
_INITIAL = re.compile(r"(?<![\w./])[A-Z]$")
_UNFINISHED = re.compile(r"(?:,|\b(?:and|or|of|with|in|on|to|for|the|an?|by|at|is|was|be|dr\.?))$", re.I)
# "Diet: regular" is quoted with its heading.
_IS_ITS_OWN_TOPIC = re.compile(
    r"^(?:discharge )?(?:diet|activit\w+|wound care|weight.?bearing|call\b.*)$", re.IGNORECASE
)
_SIGNED = re.compile(r"(?:electronically |e-)?(?:signed|dictated|transcribed|cosigned) by\b", re.IGNORECASE)
_GOES_HOME = re.compile(
    r"\b(?:(?:is|was|be|being) (?:\w+ )?(?:discharged|sent home|released)"
    r"|goes home|going home|will go home)\b",
    re.IGNORECASE,
)
_ANNOUNCES_MEDICINES = re.compile(
    r"(?:discharged|home|continue|take|prescri\w+)\b[^.:]{0,60}\b"
    r"(?:following|these)(?: \w+)? (?:med\w+|prescr\w+)\W*:"
    r"|discharge medications (?:are|were|includ\w+|consist\w* of|will \w+)(?: as follows| the following)?:",
    re.IGNORECASE,
)
_WRAPPED_FROM = 55
_LONGEST_SENTENCE = 800


class Sentence(NamedTuple):
    """`heading` is one on the same line. It `opens_item` if a line or a number begins it."""

    text: str
    section: str
    heading: str = ""
    opens_item: bool = False


def sentences(text: str, *, is_summary: bool) -> list[Sentence]:
    found = [each for each in _in_sections(text) if each.section != "signature"]
    course = [at for at, each in enumerate(found) if each.section == "course"]
    last_list = max((at for at, each in enumerate(found) if each.section == "medicines"), default=-1)
    for at, each in enumerate(found):
        if each.section == "some_medicines":
            is_final = is_summary and at > last_list and (not course or at > course[0])
            found[at] = each._replace(section="medicines" if is_final else "earlier_medicines")
    return _with_its_ending(found) if is_summary else found


def _with_its_ending(found: list[Sentence]) -> list[Sentence]:
    """Where the story comes to "she goes home today", the rest of it is the plan, under any heading."""
    last_other = max((at for at, each in enumerate(found) if each.section != "history"), default=-1)
    for at in range(max(last_other + 1, len(found) // 2), len(found)):  # No heading came after the history.
        found[at] = found[at]._replace(section="narrative")
    has_ended = False
    for at, each in enumerate(found):
        if each.section not in ("course", "narrative"):
            has_ended = False
        elif has_ended:
            found[at] = each._replace(section="plan")
        else:
            has_ended = 2 * at >= len(found) and bool(_GOES_HOME.search(each.text))
    return found


def _in_sections(text: str) -> Iterator[Sentence]:
    section, has_content, after_a_gap = "narrative", False, False
    for line, following in pairwise([*_with_forms_read(_unwrapped(text)), ""]):
        if not line.strip():
            after_a_gap = True
            continue
        if after_a_gap and has_content and section in _LISTS and not _ITEM.match(line):
            section = "narrative"
        after_a_gap = False
        if bare := _bare_heading(line) or _heading_of_a_list(line, following):
            section, has_content = bare, False
            continue
        lasting = section
        for heading, named, words, opens_item in _parts_of(line):
            if ":" in words and (announced := _ANNOUNCES_MEDICINES.search(words)):
                yield Sentence(words[: announced.end()], named or section, heading)
                heading, named, words = "MEDICINES", "medicines", _without_marker(words[announced.end() :])
            if named:
                section, has_content = named, False
                # A small heading with its text beside it is for that line only.
                lasting = named if heading.isupper() or not words else _after_a_line(lasting, named)
            if words:
                has_content = True
                yield Sentence(words, section, heading, opens_item)
                if section == "allergies" and words.endswith(".") and lasting != section:
                    section = "narrative"
        section = lasting


def _with_forms_read(lines: Iterable[str]) -> Iterator[str]:
    for are_boxes, run in groupby(lines, key=lambda line: bool(_BOX.match(line))):
        alike = list(run)
        yield from _chosen(alike) if are_boxes else map(_with_a_colon, alike)


def _with_a_colon(line: str) -> str:
    label = _LABEL.match(line)
    if label and len(label[1].split()) <= 3 and _section_of(label[1].title()) in _LABELLED:
        is_a_column_heading = "|" in line and _COLUMN.search(line, label.end())
        return line if is_a_column_heading else f"{label[1]}: {line[label.end() :]}"
    return line


def _chosen(boxes: list[str]) -> list[str]:
    """On a to-do list a tick means done. On a form it means ordered, and a ticked item then lies ahead."""
    ticked = [_BOX.sub("", line, count=1) for line in boxes if _DONE.match(line)]
    is_a_form = any(map(_LIES_AHEAD.search, ticked)) and not any(map(_is_done, ticked))
    unticked = [line for line in boxes if not _DONE.match(line)]
    if not (is_a_form and unticked):
        return boxes
    # An empty box beside a time or an order may still be a thing to do.
    to_do = [
        line for line in unticked if _LIES_AHEAD.search(line) or tagged(line).has("redo", "pending", "ahead")
    ]
    return [*(f"Orders: {each}" for each in ticked), *to_do]


def _is_done(item: str) -> bool:
    own = tagged(item)
    return own.has("past") or not {"schedule", "scheduled", "book", "booked", "made", "done"}.isdisjoint(
        own.words
    )


@lru_cache(maxsize=4096)
def _parts_of(line: str) -> list[tuple[str, str | None, str, bool]]:
    """Each sentence as `_split_heading` gives it, and whether it opens an item. A ticked box is done with."""
    if _DONE.match(line) or _SIGNED.match(line):
        return []
    pieces = [part for piece in _pieces(line) for part in _within_bounds(piece)]
    return [(*_split_heading(piece), at == 0 or piece[:1].isdigit()) for at, piece in enumerate(pieces)]


def _within_bounds(piece: str) -> Iterator[str]:
    """Clauses are compared with each other, so text with no full stop is cut, at a comma if it has one."""
    start = 0
    while len(piece) - start > _LONGEST_SENTENCE:
        limit = start + _LONGEST_SENTENCE
        cuts = (piece.rfind(mark, start + _LONGEST_SENTENCE // 2, limit) for mark in (", ", " "))
        end = next((cut + 1 for cut in cuts if cut >= 0), limit)
        yield piece[start:end]
        start = end
    yield piece[start:]


def _after_a_line(before: str, named: str) -> str:
    if named in ("course", "plan"):
        return named
    return "narrative" if before in _LISTS and named not in _LISTS else before


def _unwrapped(text: str) -> Iterator[str]:
    held: list[str] = []
    for line in text.split("\n"):
        if held and not _goes_on(held[-1].rstrip(), line):
            yield " ".join(held)
            held = []
        held.append(line)
    yield " ".join(held)


def _goes_on(line: str, following: str) -> bool:
    if len(line) < _WRAPPED_FROM or not following.strip() or _ITEM.match(following) or "|" in line:
        return False
    if _UNFINISHED.search(line[-8:]):
        return not _HEADING.match(following)
    return following[0].islower()


def _pieces(line: str) -> Iterator[str]:
    start = 0
    for found in _BREAK.finditer(line):
        recent = line[max(start, found.start() - 200) : found.start()] if found.group()[0] == ";" else ""
        if recent.count("(") > recent.count(")"):
            continue
        if found.group()[0] != "." or _ends_a_sentence(line, start, found):
            is_mark = found.group()[0] in ".!?;"
            yield line[start : found.start() + is_mark]
            start = found.end()
    if start < len(line):
        yield line[start:]


def _ends_a_sentence(line: str, start: int, stop: re.Match[str]) -> bool:
    before, following = line[max(start, stop.start() - 8) : stop.start()], line[stop.end() : stop.end() + 4]
    if before.strip(" ,(").isdigit() and len(before) < 5:
        return False  # The number of an item.
    if _TITLE.search(before):
        return False
    if _INITIAL.search(before) and "Dr" in before:
        return False
    if _SHORTHAND.search(before):
        is_in_a_list = "," in stop.group() and following[:2].istitle()
        if following[:1].isdigit() and before.lower().endswith(("wks", "mos")):
            return True
        return bool(_ITEM.match(following)) or (following[:1].isupper() and not is_in_a_list)
    return True


def _split_heading(piece: str) -> tuple[str, str | None, str]:
    """The heading, the section that it opens, and the rest."""
    words = _without_marker(piece).strip()
    if ":" in words and (found := _HEADING.match(words)):
        heading = found[1].strip()
        if (named := _section_of(heading)) and (heading.isupper() or len(heading.split()) <= 6):
            rest = words[found.end() :]
            if re.search("[A-Za-z]", rest) and _IS_ITS_OWN_TOPIC.search(heading) and ":" not in rest[:40]:
                return heading, named, words
            inner = _split_heading(rest) if ":" in rest[:40] and named != "allergies" else ("", None, "")
            return inner if inner[1] else (heading, named, _without_marker(rest))
    return "", None, words


def _without_marker(words: str) -> str:
    marker = _MARKER.match(words)
    return words[marker.end() if marker else 0 :]


def _bare_heading(line: str) -> str | None:
    """A few words alone on a line, which are capitalised like a title or name a list of medicines."""
    words = line.strip().lstrip("# ")
    if _PATIENTS_HEADING.fullmatch(words):
        return _section_of(words)
    if len(words) <= 120 and words.isupper():
        words = _BESIDE_A_HEADING.sub("", words)
    if len(words) <= 70 and _PATIENTS_QUESTION.fullmatch(words):
        return _section_of(words) or "narrative"
    if len(words) > 70 or not _BARE_HEADING.fullmatch(words):
        return None
    if re.search(r"(?:these|following) medications", words, re.IGNORECASE):
        return _section_of(words)
    is_title = all(word[0].isupper() or len(word) <= 3 for word in words.split()) and len(words.split()) <= 5
    is_title = is_title or words.startswith("For ")
    is_marked = line.lstrip().startswith("#") or not (_ITEM.match(line) or line.startswith(" "))
    named = _section_of(words.title()) if is_title and is_marked else None
    # "Regular Diet" is an instruction, and "Physical Therapy" a service.
    is_an_item = named in ("instructions", "services") and not re.search(
        "instruc|^for |^\\w+$", words, re.IGNORECASE
    )
    return None if is_an_item else named


def _heading_of_a_list(line: str, following: str) -> str | None:
    """In any letter case, a line that says what a list holds heads it: "STOP taking these medicines"."""
    words = line.strip()
    if not (_BARE_HEADING.fullmatch(words) and _NAMES_WHAT_IS_LISTED.search(words)) or _ITEM.match(line):
        return None
    is_above_a_list = _ITEM.match(following) or (following.startswith(" ") and not line.startswith(" "))
    named = _section_of(words) if is_above_a_list and not tagged(words).may_name_a_drug else None
    return named if named in _LISTS else None


@lru_cache(maxsize=1024)
def _section_of(heading: str) -> str | None:
    named = next((name for name, pattern in _sections() if pattern.search(heading)), None)
    is_a_title = heading.isupper() and len(heading) > 6
    return named or ("narrative" if is_a_title else None)


@cache
def _sections() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(pattern, re.IGNORECASE)) for name, pattern in table("sections").items()]
