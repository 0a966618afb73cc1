"""English sentences in another language, by looking them up. What no catalogue holds stays in English."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

import rtoml

from homeward.dosing.writer import Writer, english, writer_for
from homeward.knowledge.terminology.drugs import formulary

# Not after a title, and not inside a quotation, whether its marks are curly or straight.
_SENTENCE_END = re.compile(
    r'(?<=[.?!"])(?<!\b[DM]r\.)(?<!\bSt\.)\s+(?=[A-Z])(?![^\u201c]*\u201d)(?=[^"]*(?:"[^"]*"[^"]*)*$)'
)
_SLOT = re.compile(r"\{(\w+)\}")
# The slots by which a signed sentence can match an entry. docs/papers.md explains each.
_SLOTS = {
    "time": r"\d+ (?:hour|day|week|month)s?",
    "term": r".+?",
    "drug": r"[\w-]+(?: [\w-]+){0,2}",
    "words": r".+?",
}


@dataclass(frozen=True)
class Line:
    """`has_english` is set where `translated` is still English, in whole or in part."""

    english: str
    translated: str
    has_english: bool = False


@dataclass(frozen=True)
class Catalogue:
    """`sentences` and `terms` are keyed by their exact English. `code` is the language's BCP 47 tag."""

    code: str
    name: str
    writer: Writer
    known_as: list[str] = field(default_factory=list)
    sentences: dict[str, str] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)

    def lines(self, text: str) -> list[Line]:
        return [self.line(sentence) for sentence in sentences_of(text)]

    def line(self, sentence: str) -> Line:
        """One sentence of a plan, or a label."""
        if sentence in self.sentences and not _SLOT.search(sentence):
            return Line(sentence, self.sentences[sentence])
        for template, pattern in self._patterns.items():
            if found := pattern.fullmatch(sentence):
                parts = {slot: self._part(slot, words) for slot, words in found.groupdict().items()}
                if not any(part.has_english for slot, part in parts.items() if slot != "words"):
                    filled = self.fill(template, **parts)
                    return Line(sentence, filled.translated, filled.has_english)
        return untranslated(sentence)

    def fill(self, template: str, **parts: Line) -> Line:
        """A sentence of the paper's own, from parts that are in both languages already."""
        in_english = template.format(**{slot: part.english for slot, part in parts.items()})
        if template not in self.sentences:
            return untranslated(in_english)
        translated = self.sentences[template].format(**{slot: p.translated for slot, p in parts.items()})
        return Line(in_english, translated, any(part.has_english for part in parts.values()))

    def term(self, words: str) -> Line:
        """A known term, or a list of them."""
        if words in self.terms:
            return Line(words, self.terms[words])
        items = re.split(r", | and ", words)
        if all(item in self.terms for item in items):
            return Line(words, self.writer.listed([self.terms[item] for item in items]))
        return untranslated(words)

    def phrase(self, words: str) -> Line:
        """Part of a sentence, such as a reason."""
        term = self.term(words)
        return self.line(words) if term.has_english else term

    def written(self, write: Callable[[Writer], str]) -> Line:
        """Typed content, which each language's writer puts in its own words."""
        return Line(write(english()), write(self.writer))

    def _part(self, slot: str, words: str) -> Line:
        if slot == "time":
            number, unit = words.split()
            return Line(words, self.writer.count(int(number), unit.removesuffix("s")))
        if slot == "drug":
            return as_it_is(words) if formulary().resolve(words).parts else untranslated(words)
        return self.term(words)

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        """The longest first, so that the entry which leaves the least in English wins."""
        templates = [each for each in self.sentences if set() < set(_SLOT.findall(each)) <= _SLOTS.keys()]
        return {each: _pattern(each) for each in sorted(templates, key=len, reverse=True)}


def _pattern(template: str) -> re.Pattern[str]:
    pieces = enumerate(_SLOT.split(template))
    return re.compile("".join(f"(?P<{p}>{_SLOTS[p]})" if at % 2 else re.escape(p) for at, p in pieces))


def untranslated(words: str) -> Line:
    return Line(words, words, has_english=True)


def as_it_is(name: object) -> Line:
    """A name or a number, which is the same in every language."""
    return Line(str(name), str(name))


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]


ENGLISH = Catalogue("en", "English", english())


@cache
def languages() -> dict[str, Catalogue]:
    """By code: English, and one for each file in languages/."""
    found = [ENGLISH]
    for file in sorted(files(__package__).joinpath("languages").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            written = rtoml.loads(file.read_text(encoding="utf-8"))
            found.append(Catalogue(writer=writer_for(file.name.removesuffix(".toml")), **written))
    return {catalogue.code: catalogue for catalogue in found}


def catalogue_for(language: str | None) -> Catalogue:
    """By a chart's word for the language, such as "Spanish" or "es-MX". English if there is none for it."""
    # "Spanish Sign Language" is not Spanish, so only a region or an aside may follow the name.
    name = re.split(r"[-_;,(]", (language or "").lower())[0].strip()
    return next((each for each in languages().values() if name in (each.code, *each.known_as)), ENGLISH)
