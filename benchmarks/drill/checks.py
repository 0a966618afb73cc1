"""What must hold afterwards. Each check gives what breaks it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from email.message import EmailMessage

from benchmarks.drill.facts import Acts, Outcome
from benchmarks.drill.stories import PLANTED, Story

Breaches = dict[str, list[str]]

_PATIENT_DATA = re.compile(
    "|".join([*PLANTED, "Testpatient", "amlodipine", "MRN-", r"\bV-\d", r"Patient/p\d", r"Encounter/e\d"]),
    re.IGNORECASE,
)
_UNFORESEEN = re.compile('"event": "(step|request|event) failed"')
_NEW_CONCERNS = re.compile(r"Urgent concerns: \d+ \((\d+) new\)")


def of_acts(acknowledged: Acts, stored: Acts) -> Breaches:
    """In both directions, so a signature that its signer never heard of is a breach too."""
    breaches = {}
    for kind, told in vars(acknowledged).items():
        lost = Counter(told) - Counter(getattr(stored, kind))
        extra = Counter(getattr(stored, kind)) - Counter(told)
        breaches[f"{kind}: each is acknowledged, and stored once"] = [
            *(f"lost: {each}" for each in lost),
            *(f"doubled, or never acknowledged: {each}" for each in extra),
            *([] if told else ["there was none"]),
        ]
    return breaches


def of_stays(stories: Collection[Story], outcome: Outcome) -> Breaches:
    story_of = {story.encounter_id: story for story in stories}
    counts = Counter(stay.encounter_id for stay in outcome.stays)
    endings = {"signed": "signed", "cancelled": "cancelled", "in_review": "left unsigned"}
    return {
        "each stay is there once, and ends as its story does": [
            *(encounter_id for encounter_id in story_of if counts[encounter_id] != 1),
            *(
                f"{stay.stay_id} is {stay.status}"
                for stay in outcome.stays
                if endings.get(stay.status) != story_of[stay.encounter_id].ending
            ),
        ],
        "each plan rests on its chart's note, and on its amendments": [
            stay.stay_id
            for stay in outcome.stays
            if not stay.shows_its_note or stay.shows_its_amendment != story_of[stay.encounter_id].is_amended
        ],
        "no work is left": [f"{outcome.work_left} pieces"] if outcome.work_left else [],
    }


def of_writes(outcome: Outcome) -> Breaches:
    """A written identifier begins with the stay and the version."""
    written, signed = Counter(outcome.written), set(outcome.acts.signatures)
    return {
        "no write is doubled": _repeated(outcome.written),
        "nothing is written unsigned": [
            value for value in written if "-".join(value.split("-")[:2]) not in signed
        ],
        "each signed note is filed, or is with a person": [
            each
            for each in signed
            if f"{each}-note" not in written and each not in outcome.notes_with_a_person
        ],
    }


def of_email(outcome: Outcome) -> Breaches:
    """A digest whose answer was lost comes again, with the same Message-ID."""
    copies = Counter(map(_digest_id, outcome.emails))
    sent = {digest.digest_id: digest for digest in outcome.digests if digest.is_sent}
    tries = {digest.digest_id: digest.tries for digest in outcome.digests}
    told = [matter for digest_id in copies.keys() & sent.keys() for matter in sent[digest_id].matters]
    due = [f"urgent_concern {item_id}" for item_id in outcome.acts.concerns]
    due += [f"waiting_review {stay.stay_id}" for stay in outcome.stays if stay.status == "in_review"]

    bodies = {_digest_id(each): each.get_content() for each in outcome.emails if _digest_id(each) in sent}
    announced = sum(int(count) for body in bodies.values() for count in _NEW_CONCERNS.findall(body))
    raised = len(outcome.acts.concerns)
    return {
        "each urgent concern and waiting plan is told by email": [
            *sorted(set(due) - set(told)),
            *(f"{digest_id} never came" for digest_id in sent.keys() - copies.keys()),
        ],
        "nothing is told twice, except under one Message-ID": [
            *_repeated(matter for matter in told if matter.startswith("urgent_concern")),
            *(digest_id for digest_id, count in copies.items() if count > tries.get(digest_id, 0)),
            *([f"{announced} new concerns in the mail, of {raised}"] if announced != raised else []),
        ],
    }


def of_privacy(texts_by_place: Mapping[str, Collection[str]]) -> Breaches:
    return {
        f"no patient data in {len(texts)} {place}": (
            [leak for text in texts for leak in _PATIENT_DATA.findall(text)] if texts else ["none was read"]
        )
        for place, texts in texts_by_place.items()
    }


def of_logs(logs: Collection[str]) -> Breaches:
    lines = (line for log in logs for line in log.splitlines())
    return {"no fault was unforeseen": [line for line in lines if _UNFORESEEN.search(line)]}


def _digest_id(email: EmailMessage) -> str:
    return str(email["Message-ID"]).strip("<").partition("@")[0]


def _repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]
