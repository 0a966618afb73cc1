"""Words for what is learned from reviewers, shared by the console, the command and a model's lessons."""

from homeward.knowledge.entries.topics import TOPICS
from homeward.knowledge.terminology.labs import LABS
from schemas.learning import Aspect, Edit, EditLesson, ItemKind, Response, Support, TimeToSign
from schemas.what_if import ChartUsed, Effect, RuleMove, Standing, TriedProposal

RESPONSES: dict[Response, str] = {
    "changed": "Led to a change",
    "unchanged": "Answered, no change",
    "overridden": "Overridden",
    "unanswered": "Signed unanswered",
    "rejected": "Plan rejected",
    "lapsed": "Lapsed",
    "open": "Still open",
}
PLANNER_FAILED = "The Planner gave no usable draft"
NO_PROPOSAL = "No rule is nearly always overridden, and nothing is added again and again for one condition."
HOW_TO_ADOPT = (
    "Nothing changes by itself. To adopt a proposal, add its lines to the site's profile, "
    "try that with the what-if command, and restart Homeward."
)
CHARTS: dict[ChartUsed, str] = {
    "read_again": "The profile reads charts differently, so the chart was read again.",
    "newer": "The kept chart no longer gives the snapshot that the plan was written for, "
    "so both profiles were tried on the kept one.",
    "not_kept": "NOT FULLY TRIED: the profile reads charts differently, but the chart is no longer kept. "
    "Only its rules and entries were tried, on the stored snapshot.",
    "no_stay": "The profile would not have planned this encounter.",
}

_ASPECTS: dict[Aspect, str] = {
    "continue": "continued",
    "change": "marked as changed",
    "start": "started",
    "stop": "stopped",
    "hold": "held",
    "dose": "another dose",
    "frequency": "another frequency",
    "route": "another route",
    "duration": "another length of course",
    "sooner": "sooner",
    "later": "later",
    "owner": "another owner",
    "wording": "reworded",
}
_UNNAMED: dict[ItemKind, str] = {
    "call": "a phone call",
    "visit": "a visit with no known specialty",
    "medicine": "a medicine outside the formulary",
    "other": "the whole plan, for want of a draft",
}
_TRAITS = {"treated for ": "was treated for ", "going to ": "has the destination "}
_MOVES: dict[tuple[Standing, Standing], str] = {
    ("blocks", "advises"): "would advise, and no longer block",
    ("blocks", "absent"): "would no longer block",
    ("advises", "blocks"): "would block, and not only advise",
    ("advises", "absent"): "would no longer advise",
    ("absent", "blocks"): "would newly block",
    ("absent", "advises"): "would newly advise",
}


def stays(count: int) -> str:
    return f"{count:,} {'stay' if count == 1 else 'stays'}"


def entry_name(entry: str) -> str:
    subject, _, key = entry.partition(".")
    name = LABS[key].label if subject == "results" and key in LABS else key.replace("-", " ")
    return f"{name} ({subject.removesuffix('s')})"


def item_name(kind: ItemKind, about: str | None) -> str:
    """An id that a later release has dropped is shown as it is."""
    if about is None:
        return _UNNAMED[kind]
    return {
        "medicine": about.replace("+", " with "),
        "visit": f"a visit with {about.replace('-', ' ')}",
        "test": f"a test of {LABS[about].label if about in LABS else about}",
        "teaching": f"teaching on {TOPICS[about].called if about in TOPICS else about}",
        "other": f"other {about.replace('_', '-')}",
    }[kind]


def edited(edit: Edit) -> str:
    name = item_name(edit.kind, edit.about)
    return f"{name}: {_ASPECTS[edit.aspect]}" if edit.aspect else name


def trait_words(trait: str) -> str:
    """To follow "a patient who"."""
    for opening, words in _TRAITS.items():
        if trait.startswith(opening):
            trait = words + trait.removeprefix(opening)
    return trait.replace("-", " ").replace("_", " ")


def lesson(edit: EditLesson) -> str:
    """One about a medicine sends the model to the chart, since other patients' orders are no guide."""
    name = item_name(edit.kind, edit.about)
    who = f"For a patient who {trait_words(edit.when)}, reviewers" if edit.when else "Reviewers"
    if edit.kind == "medicine":
        how = _ASPECTS[edit.aspect] if edit.aspect else "removed"
        return (
            f"{who} often correct what a draft says of {name} ({how}). Check it against this chart's orders."
        )
    if edit.change == "added":
        return f"{who} often add {name}. Include it if it fits this patient."
    if edit.change == "removed":
        return f"{who} often remove {name}. Include it only if the chart or a guideline calls for it."
    return f"{who} often make {name} {edit.aspect} than the draft does. Keep within any guideline's deadline."


def supported(support: Support) -> str:
    return (
        f"for {support.stays} of {support.among} patients, by {support.reviewers} reviewers "
        f"(with 95% confidence, in at least {int(100 * support.at_least)}%)"
    )


def time_to_sign(time: TimeToSign) -> str:
    return f"median {_span(time.median_minutes)}; 9 in 10 within {_span(time.slowest_tenth_minutes)}"


def _span(minutes: float) -> str:
    if minutes < 90:
        return f"{max(minutes, 1):.0f} min"
    return f"{minutes / 60:.1f} h" if minutes < 48 * 60 else f"{minutes / (24 * 60):.1f} days"


def moved(was: Standing, would_be: Standing) -> str:
    return _MOVES.get((was, would_be), "would say something else")


def tried_on(proposal: TriedProposal) -> str:
    tried, every = proposal.effect.audited, proposal.concerns
    which = f"the {stays(every)}" if tried == every else f"{tried} of the latest, among the {stays(every)}"
    return f"Tried on the first plan of {which} that it concerns."


def effect_lines(effect: Effect) -> list[str]:
    lanes = [
        f"{stays(each.stays)} would have been {each.after or 'not planned'}, and not {each.before}."
        for each in effect.lanes
    ]
    charts = [f"{stays(count)}: {CHARTS[used]}" for used, count in effect.charts.items() if used in CHARTS]
    return [*(lanes or ["No lane would have changed."]), *map(_rule_moved, effect.findings), *charts]


def _rule_moved(move: RuleMove) -> str:
    return f"In {stays(move.stays)}, {move.rule} {moved(move.was, move.would_be)}."
