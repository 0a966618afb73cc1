"""Sentences that would do harm: by what the entries say never to say, or against the plan itself."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from homeward.auditor.answers import INTENDED
from homeward.auditor.check import Check, CheckResult, or_passed
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.prose import sentences
from homeward.knowledge.entries.facts import HarmfulWords
from homeward.knowledge.entries.handling import handling_of, ways
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.language import Subject
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.codes import compiled
from homeward.knowledge.terminology.drugs import formulary
from homeward.needs import subjects

LONGEST_QUOTATION = 160

_FORBIDS = re.compile(
    r"\b(?:(?:do|does|must|should|may|can)(?: ?not|n['\u2019]t)|can['\u2019]t|never|avoid"
    r"|not (?:safe|ok\w*) to|stay away from|without|instead of|rather than|no(?! (?:need|more|problem)))\b"
    r"(?! (?:worry|forget|hesitate|need|have to|be afraid))",
    re.IGNORECASE,
)
# What a "do not" does not reach across: "If you do not feel well, crush it", "Do not chew it, but crush it".
_CLAUSE_ENDS = re.compile(
    r"^\W*(?:if|when|since|because|as)\b[^,]*,|[;:]|\b(?:but|so|then|just)\b", re.IGNORECASE
)
_ALL_AS_BEFORE = re.compile(
    r"\b(?:resume|restart|continue|keep|go back to|take)\b(?: taking| on| with)?"
    r"(?: all(?: of)?| every| each of)? (?:your|the) (?:home|usual|old|regular|previous|prior|normal)"
    r" (?:medicines?|medications?|meds|pills|drugs|doses)\b"
    r"|\b(?:medicines|medications|meds|pills)\b[^.]{0,30}\b(?:as before|(?:you took|as you did) before)"
    r"|\bno changes? (?:\w+ ){0,2}to your (?:home )?(?:medicines|medications|meds)",
    re.IGNORECASE,
)
_EXCEPTED = re.compile(r"\b(?:except|other|unless|rest|apart from|but|list(?:ed)?|above|below|plan)\b", re.I)
_OLD_SUPPLY = re.compile(
    r"\b(?:finish|use up|keep (?:taking|using)|also take|continue)\b[^.]{0,40}"
    r"\b(?:old|left.?over|remaining|(?:you (?:still |already )?have|that are left) at home)\b",
    re.IGNORECASE,
)
_DECIDED = {"stop": "stops", "hold": "holds", "change": "changes"}


def never_said(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    case, knowledge = parsed.case, parsed.knowledge
    faults: list[CheckResult] = []
    for drug in case.taken:
        texts = _about(drug, parsed)
        for words, source, subject in _of_a_drug(drug, parsed):
            if words.applies(case, subject).value:
                said = _said(words, texts, drug.label, drug.evidence, source)
                faults += [replace(each, entry=f"drugs.{subject.ingredient}") for each in said]
    # Whether a drug may stop is for the checks on treatment, which see what takes its place.
    stops = {drug.words for drug in parsed.decisions if not drug.is_taken}
    everything = [text for text in _texts(parsed) if text not in stops]
    for kind in ("condition", "operation", "device"):
        for present in subjects.FINDERS[kind](case, knowledge):
            for words in present.entry.never_say:
                if words.applies(case).value:
                    said = _said(words, everything, present.name, list(present.evidence), words.source)
                    faults += [replace(each, entry=f"{kind}s.{present.key}") for each in said]
    one_for_each_sentence = {fault.cause: fault for fault in sorted(faults, key=lambda f: not f.advice)}
    return or_passed(
        one_for_each_sentence.values(), "The plan has none of the harmful words that are listed."
    )


def _of_a_drug(drug: Instruction, parsed: ParsedPlan) -> Iterator[tuple[HarmfulWords, str, Subject]]:
    for ingredient in drug.drug.parts:
        entry = parsed.knowledge.drugs[ingredient]
        for words in entry.never_say:
            yield words, words.source, Subject(drug, ingredient)
    for way in handling_of(drug, parsed.knowledge):
        for words in ways()[way].never_say:
            yield words, "The drug's label", Subject(drug, next(iter(drug.drug.parts), ""))


def _texts(parsed: ParsedPlan) -> list[str]:
    return [*(action.details for action in parsed.actions), *parsed.submission.leftover.splitlines()]


def _about(drug: Instruction, parsed: ParsedPlan) -> list[str]:
    """Words are about a drug unless they are about another that the plan decides on, and do not name it."""
    own, others = set(drug.drug.parts), {part for each in parsed.decisions for part in each.drug.parts}
    return [
        text
        for text in _texts(parsed)
        if text == drug.words or not own.isdisjoint(_named_in(text)) or others.isdisjoint(_named_in(text))
    ]


@lru_cache(maxsize=4096)
def _named_in(text: str) -> frozenset[str]:
    return frozenset(part for mention in formulary().mentions(text) for part in mention.meaning.parts)


def _said(
    words: HarmfulWords, texts: list[str], subject: str, evidence: list[str], source: str
) -> list[CheckResult]:
    found = [sentence for text in texts if (sentence := _urged(words.words, text))]
    return [
        CheckResult(
            "fail",
            f"{subject}: the plan says '{_quoted(sentence)}' {words.why}",
            evidence,
            advice=words.advise,
            source=source,
            subject=subject,
            answers=(INTENDED,),
            cause=("words", sentence),
        )
        for sentence in found[:1]
    ]


@lru_cache(maxsize=65536)
def _urged(pattern: str, text: str) -> str | None:
    """The first sentence in which the words stand and are not forbidden."""
    for found in compiled(pattern).finditer(text):
        before = (sentences(f"{text[: found.start()]}_") or ["_"])[-1][:-1]
        clause = _CLAUSE_ENDS.split(before)[-1]
        # A pattern that has a "not" of its own is about the forbidding itself.
        reach = clause if re.search(r"not|never|n't|\bno\b|without", pattern) else clause + found.group()
        if not _FORBIDS.search(reach):
            return before + found.group() + next(iter(sentences(f"_{text[found.end() :]}")))[1:]
    return None


def _quoted(sentence: str) -> str:
    return sentence if len(sentence) <= LONGEST_QUOTATION else f"...{sentence[-LONGEST_QUOTATION:]}"


def undone(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    """Words that send the patient back to a home medicine which the plan stops, holds or changes."""
    decided = [
        drug
        for drug in parsed.decisions
        if drug.decision in _DECIDED and drug.medicine and drug.medicine.in_force("home")
    ]
    faults = []
    for drug in decided:
        blanket = [_urged(_ALL_AS_BEFORE.pattern, text) for text in _texts(parsed)]
        found = [sentence for sentence in blanket if sentence and not _EXCEPTED.search(sentence)]
        found += [
            sentence for text in _about(drug, parsed) if (sentence := _urged(_OLD_SUPPLY.pattern, text))
        ]
        for sentence in found[:1]:
            message = (
                f"{drug.label}: the plan {_DECIDED[drug.decision]} it, but also says '{_quoted(sentence)}'"
            )
            faults.append(
                CheckResult("fail", message, drug.evidence, subject=drug.label, cause=("words", sentence))
            )
    return or_passed(faults, "No general sentence undoes a decision." if decided else None)


CHECKS: dict[str, Check] = {"never-said": never_said, "decision-undone": undone}
