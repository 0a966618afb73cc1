"""Rules as data. The built-in ones are the TOML files in `built_in/`; a profile may add to or change them."""

import re
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

import rtoml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from homeward.knowledge.rules import language
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.logic import NO, Answer, all_of
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import LABS
from homeward.knowledge.written import DrugOrClass, Regex, TestId, Written
from schemas.audit import FixBy, Severity
from schemas.base import ANY_CASE
from schemas.plan import Category

# The field that each kind of check cannot do without.
_NEEDS = {
    "same-class": "drugs",
    "include": "drugs",
    "visit": "within_days",
    "call": "within_days",
    "test": "tests",
    "teach": "words",
    "wording": "words",
    "reading-level": "limit",
    "departure": "limit",
}


def _is_check(name: str) -> str:
    """Every kind of check is used by a built-in rule."""
    if name not in {rule["check"] for rule in built_in().values()}:
        raise ValueError(f"'{name}' is no kind of check; docs/profiles.md lists them")
    return name


def _is_condition(condition: str) -> str:
    language.parse(condition)
    return condition


ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Conditions = Annotated[list[Annotated[str, AfterValidator(_is_condition)]], ONE_OR_MORE]


class Rule(Written):
    id: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$")]
    says: Annotated[str, Field(min_length=1)]
    source: Annotated[str, Field(min_length=1)]
    grade: Literal["A", "B", "local"] = "local"
    severity: Annotated[Severity, ANY_CASE]
    check: Annotated[str, AfterValidator(_is_check)]
    enabled: bool = True
    all_ages: bool = False
    in_hospice: bool = True
    fix_by: Annotated[FixBy, ANY_CASE] | None = None
    when: Conditions = []
    drugs: Annotated[list[DrugOrClass], ONE_OR_MORE] = []
    except_drugs: Annotated[list[DrugOrClass], ONE_OR_MORE] = []
    any_route: bool = False
    fails_if: Conditions = []
    tests: Annotated[list[TestId], ONE_OR_MORE] = []
    within_days: Annotated[float, Field(gt=0)] | None = None
    words: Annotated[list[Regex], ONE_OR_MORE] = []
    # The types of action in which a 'teach' rule looks for its words. With none, it looks in all.
    where: Annotated[list[Annotated[Category, ANY_CASE]], ONE_OR_MORE] = []
    limit: float | None = None
    write: str | None = None
    owner: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (needed := _NEEDS.get(self.check)) and not getattr(self, needed):
            raise ValueError(f"a '{self.check}' rule needs `{needed}`")
        if self.check == "drug" and not (self.drugs or self.fails_if):
            raise ValueError("a 'drug' rule needs `drugs` or `fails_if`")
        if self.check != "drug" and (self.fails_if or any(map(language.NEEDS_A_DRUG.search, self.when))):
            raise ValueError("only a 'drug' rule can have `fails_if`, or a condition about \"it\" or a dose")
        return self

    @cached_property
    def ingredients(self) -> frozenset[str]:
        """With no `drugs`, a rule is about every drug."""
        every = formulary().members(*self.drugs) if self.drugs else formulary().ingredients
        return every - formulary().members(*self.except_drugs)

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(words, re.IGNORECASE) for words in self.words]

    @cached_property
    def threshold(self) -> str:
        parts = [
            self.drugs and f"drugs: {', '.join(self.drugs)}",
            self.except_drugs and f"except: {', '.join(self.except_drugs)}",
            self.when and f"when: {'; '.join(self.when)}",
            self.fails_if and f"fails if: {'; '.join(self.fails_if)}",
            self.tests and f"tests: {', '.join(LABS[test].label for test in self.tests)}",
            self.within_days and f"{self.check} within {self.within_days:g} days",
            self.limit and f"limit: {self.limit:g}",
        ]
        return " | ".join(part for part in parts if isinstance(part, str))

    def applies(self, case: Case, subject: language.Subject | None = None) -> Answer:
        if not self.in_hospice and case.in_hospice:
            return NO
        return all_of(language.parse(condition)(case, subject) for condition in self.when)

    def fails(self, case: Case, subject: language.Subject) -> Answer:
        return all_of(language.parse(condition)(case, subject) for condition in self.fails_if)

    def included(self, case: Case) -> list[Instruction]:
        """What meets an 'include' rule. The naloxone in buprenorphine-naloxone reverses no overdose."""
        spoiling = formulary().members(*self.except_drugs)
        taken = case.taking(self.ingredients, local_too=self.any_route)
        return [drug for drug in taken if spoiling.isdisjoint(drug.drug.parts)]

    def subjects(self, case: Case) -> list[language.Subject]:
        return [
            language.Subject(drug, next(part for part in drug.drug.parts if part in self.ingredients))
            for drug in case.taking(self.ingredients, local_too=self.any_route)
        ]


@cache
def built_in() -> dict[str, Any]:
    """The built-in rules by id, as they are written."""
    rule_files = sorted((files(__package__) / "built_in").iterdir(), key=lambda file: file.name)
    return {key: rule for file in rule_files for key, rule in rtoml.loads(file.read_text("utf-8")).items()}
