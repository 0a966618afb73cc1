"""What a person is told of a death or a merge that is held for them."""

from schemas.events import Hold, Number

DO_NOT_PHONE = "Do not phone: a death was reported that may be this patient's. Settle that report first."


def headline(hold: Hold) -> str:
    what = "A death" if hold.notice.died else "A merge"
    return f"{what} was reported that may be about this patient, or about another with the same number."


def facts(hold: Hold) -> list[tuple[str, str]]:
    """What to look up in the hospital's record."""
    notice = hold.notice
    ours = [
        hold.banner.name or f"Patient {hold.patient_id}",
        f"record {hold.banner.record_number or 'unknown'}",
    ]
    rows = [
        ("Our patient", ", ".join(ours)),
        ("Message", f"{notice.label} from {notice.sender}, number {notice.control_id or 'unknown'}"),
        ("Merged away", _listed(notice.retired)),
        ("Merged into" if notice.kind == "merged" else "Its patient", _listed(notice.patient)),
        ("Its visit", _listed(notice.visit)),
    ]
    return [(label, words) for label, words in rows if words]


def advice(hold: Hold) -> str:
    effect = (
        "planning and all calls end"
        if hold.notice.died
        else "the plan is voided, and a current stay is planned again under the record that remains"
    )
    meanwhile = "Do not phone until this is settled." if hold.notice.died else "Nothing has been changed."
    return f"{meanwhile} Check the hospital's record first. If it is this patient, {effect}."


def _listed(numbers: list[Number]) -> str:
    described = []
    for number in numbers:
        issued = ", ".join(filter(None, [number.type, number.authority]))
        described.append(f"{number.value} ({issued})" if issued else number.value)
    return "; ".join(described)
