"""Text as tokens: numbers, the words of vocabulary.toml, punctuation, and words that are not known."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

import rtoml

from homeward.knowledge.terminology.drugs import formulary

_PIECE = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)|(?P<clock>\d\d?:\d\d(?::00)?(?!\d))"
    r"|(?P<number>\d{1,3}(?:,\d{3}){1,2}(?!\d)|\d{1,9}(?:\.\d{1,6})?|(?<![a-z])\.\d{1,6})(?:st|nd|rd|th)?"
    r"|(?P<word>[a-z](?:\.[a-z])+\b\.?|m2\b|daily16\b|[a-z\u00b5\u03bc]+(?:'[a-z]+)?)"
    # A plural in brackets, a hyphen within a word, and the brackets of a UCUM unit say nothing.
    r"|\(e?s\)|(?<=[a-z])-(?=[a-z])|[\[\]{}*\"]|(?P<mark>\n|\S)",
    re.IGNORECASE | re.ASCII,
)
_HYPHENATED_NAME = re.compile(r"\b[A-Z][a-z]+-[A-Z][A-Za-z]+\b")
_SAME_MARKS = str.maketrans("\u2013\u2014\u2019\u00a0", "--' ")
_MARKS = {";": ".", "!": ".", "?": ".", "\n": ".", **{mark: mark for mark in ".,:-/()"}}
# After a number "d" is a day and "hr" an hour. Elsewhere they are a vitamin and a heart rate.
_NEED_A_NUMBER = {"d", "h", "w", "g", "u", "l", "hr", "mo"}
_SAY_HOW_OFTEN = ("twice", "thrice", "daily", "weekly", "monthly", "other", "needed", "half")
_ALSO_NOT_WEEKDAYS = {"sat", "sun"}
_LONGEST_OPENING = 5


class Token(NamedTuple):
    """`start` and `end` are its place in the text."""

    kind: str
    value: Any
    start: int
    end: int


class Figures(NamedTuple):
    """The value of a NUMBER: "2", or "1 to 2", or "5-325"."""

    values: tuple[float, ...]
    joint: str = "to"


class _Vocabulary:
    def __init__(self) -> None:
        tables = rtoml.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
        self.shorthand = {
            words: plain for plain, spellings in tables["shorthand"].items() for words in _listed(spellings)
        }
        self.meanings: dict[tuple[str, ...], tuple[str, Any]] = {}
        for kind, spellings in tables["kinds"].items():
            self.meanings |= dict.fromkeys(_listed(spellings), (kind, None))
        for kind, values in tables["values"].items():
            for value, spellings in values.items():
                self.meanings |= dict.fromkeys(_listed(spellings), (kind, _value(kind, value)))
        self.openings = {
            words: kind for kind, spellings in tables["openings"].items() for words in _listed(spellings)
        }
        self.longest: dict[str, int] = {}
        for words in (*self.shorthand, *self.meanings):
            self.longest[words[0]] = max(self.longest.get(words[0], 0), len(words))

    def match(self, pieces: list[Token], at: int, table: dict[tuple[str, ...], Any]) -> tuple[int, Any]:
        """The size and the meaning of the longest entry that begins at a piece."""
        for size in range(min(self.longest.get(pieces[at].value, 0), len(pieces) - at), 0, -1):
            if meaning := table.get(tuple(piece.value for piece in pieces[at : at + size])):
                return size, meaning
        return 1, None


def _listed(spellings: str) -> list[tuple[str, ...]]:
    return [tuple(spelling.split()) for spelling in spellings.split(",")]


def _value(kind: str, key: str) -> Any:
    if kind == "NUMBER":
        return Figures((float(key),))
    if kind == "FRACTION":
        return float(key)
    return int(key) if key.isdigit() else key


_vocabulary = cache(_Vocabulary)


def tokens(text: str) -> list[Token]:
    vocabulary = _vocabulary()
    pieces = [
        piece
        for piece in _spelled_out(_with_names_kept(_pieces(text), text))
        if vocabulary.meanings.get((piece.value,)) != ("SILENT", None)
    ]
    found: list[Token] = []
    at = 0
    while at < len(pieces):
        size, meaning = vocabulary.match(pieces, at, vocabulary.meanings)
        piece = pieces[at]
        end = pieces[at + size - 1].end
        token = Token(meaning[0], meaning[1], piece.start, end) if meaning else _unlisted(piece)
        at += size
        following = vocabulary.meanings.get((pieces[at].value,)) if at < len(pieces) else None
        found.append(_in_context(token, piece.value if size == 1 else "", found, following))
    return list(_with_spans_of_days(found, text.translate(_SAME_MARKS)))


def _with_spans_of_days(found: list[Token], text: str) -> Iterator[Token]:
    """ "Mon-Fri" is five days and "Mon-Wed-Fri" is three. "Tue-Thu" may be either, so it is not read."""
    joins = {
        at
        for at, (one, other) in enumerate(pairwise(found))
        if one.kind == other.kind == "WEEKDAY" and text[one.end : other.start] == "-"
    }
    for at, token in enumerate(found):
        yield token
        if at in joins and joins.isdisjoint({at - 1, at + 1}):
            days_between = (found[at + 1].value - token.value) % 7 - 1
            yield Token(
                "CHANGE" if days_between in (1, 2) else "THROUGH", None, token.start, found[at + 1].end
            )


def opening(text: str, sentence: list[Token]) -> tuple[str | None, list[Token]]:
    """The kind of the longest listed opening that a sentence has, and its phrases after that."""
    if not sentence:
        return None, []
    vocabulary, start = _vocabulary(), sentence[0].start
    pieces = [
        piece
        for piece in _pieces(text[start : sentence[-1].end])
        if vocabulary.meanings.get((piece.value,)) != ("SILENT", None)
    ]
    for size in range(min(len(pieces), _LONGEST_OPENING), 0, -1):
        if kind := vocabulary.openings.get(tuple(piece.value for piece in pieces[:size])):
            return kind, [token for token in sentence if token.end > start + pieces[size - 1].end]
    return None, sentence


def is_misspelt(word: str) -> bool:
    """Whether an unknown word is a slip for one that says how often. It is never guessed at."""
    return any(
        sorted(word) == sorted(meant)
        or (len(word) > 3 and word[0] == meant[0] and _is_one_short(word, meant))
        for meant in _SAY_HOW_OFTEN
    )


def _is_one_short(word: str, meant: str) -> bool:
    return any(word == meant[:at] + meant[at + 1 :] for at in range(len(meant)))


def without_shorthand(text: str) -> str:
    """The text with "BID" and the like spelled out, and nothing else changed."""
    for start, end, plain in reversed(list(_shorthand(_with_names_kept(_pieces(text), text)))):
        text = f"{text[:start]}{plain}{' ' * text[end : end + 1].isalnum()}{text[end:]}"
    return text


def _pieces(text: str) -> list[Token]:
    pieces = []
    for match in _PIECE.finditer(text.translate(_SAME_MARKS)):
        if kind := match.lastgroup:
            value = match[kind].lower().replace(".", "") if kind == "word" else match[kind]
            pieces.append(Token(kind, value, *match.span()))
    return pieces


def _with_names_kept(pieces: list[Token], text: str) -> list[Token]:
    """The "Os" of Os-Cal is no eye, and the "Bid" of Nitro-Bid no rate. A name's words mean nothing else."""
    names = [(each.start, each.end) for each in formulary().mentions(text)]
    names += [found.span() for found in _HYPHENATED_NAME.finditer(text) if _is_unknown_name(found[0])]
    kept = []
    for piece in pieces:
        name = next((text[start:end] for start, end in names if start <= piece.start < end), None)
        is_part_of_it = name and piece.kind == "word" and not _may_be_counted(piece.value)
        kept.append(piece._replace(value=name.lower()) if name and is_part_of_it else piece)
    return kept


def _is_unknown_name(words: str) -> bool:
    """As against shorthand that is joined to its reason or its route: "PRN-Pain", or "PO-BID"."""
    vocabulary = _vocabulary()
    parts = [(part,) for part in words.lower().split("-")]
    is_known = all(part in vocabulary.shorthand or part in vocabulary.meanings for part in parts)
    return not (is_known or ("prn",) in parts or formulary().mentions(words))


def _may_be_counted(word: str) -> bool:
    """ "1 nicotine lozenge" still counts lozenges."""
    return _vocabulary().meanings.get((word,), ("",))[0] in ("FORM", "FILLER")


def _shorthand(pieces: list[Token]) -> Iterator[tuple[int, int, str]]:
    vocabulary, at = _vocabulary(), 0
    while at < len(pieces):
        piece = pieces[at]
        size, plain = vocabulary.match(pieces, at, vocabulary.shorthand)
        longer, _ = vocabulary.match(pieces, at, vocabulary.meanings)
        # "Qweek" and "qSun" are two words.
        rest = vocabulary.meanings.get((piece.value[1:],)) if piece.value[0] == "q" else None
        if not plain and rest and rest[0] in ("PERIOD", "WEEKDAY", "DAYPART"):
            plain = f"every {piece.value[1:]}"
        if plain and size >= longer:
            yield piece.start, pieces[at + size - 1].end, plain
        at += max(size, longer)


def _spelled_out(pieces: list[Token]) -> Iterator[Token]:
    shorthand = {start: (end, plain) for start, end, plain in _shorthand(pieces)}
    end = 0
    for piece in pieces:
        if piece.start in shorthand:
            end, plain = shorthand[piece.start]
            yield from (Token(each.kind, each.value, piece.start, end) for each in _pieces(plain))
        elif piece.start >= end:
            yield piece


def _unlisted(piece: Token) -> Token:
    if piece.kind == "number":
        return piece._replace(kind="NUMBER", value=Figures((float(piece.value.replace(",", "")),)))
    if piece.kind in ("date", "clock"):
        return piece._replace(kind=piece.kind.upper())
    return piece._replace(kind=_MARKS.get(piece.value, "WORD"))


def _in_context(token: Token, word: str, before: list[Token], following: tuple[str, Any] | None) -> Token:
    """The few words whose kind depends on their neighbours."""
    previous = before[-1].kind if before else None
    if word in _NEED_A_NUMBER and previous not in ("NUMBER", "/", "-", ")", "PER", "EVERY"):
        return token._replace(kind="SIGN", value="pulse") if word == "hr" else token._replace(kind="WORD")
    if word == "hr" and previous == "/" and len(before) > 1 and before[-2].kind == "SIGN":
        return token._replace(kind="SIGN", value="pulse")
    if word == "may" and previous in ("START", "END", "THROUGH", "ON", "OF"):
        return token._replace(kind="MONTH", value=5)
    if word in _ALSO_NOT_WEEKDAYS and following is None and previous in ("WORD", "IN", "ASIDE"):
        return token._replace(kind="WORD")
    if token.kind == "NUMBER" and _ends_a_name(token, before):
        return token._replace(kind="WORD")
    if token.kind == "." and previous == "EVERY":
        return token._replace(kind="EVERY")
    return token


def _ends_a_name(number: Token, before: list[Token]) -> bool:
    """The number of "B12" or "omega-3". A longer name may have its dose stuck to it: "Lasix40mg"."""
    if len(before) > 1 and before[-1].kind == "-" and before[-2].kind == "WORD":
        return before[-2].end + 1 == number.start
    return (
        bool(before) and before[-1].kind == "WORD" and before[-1].start + 1 == before[-1].end == number.start
    )
