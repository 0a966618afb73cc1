"""A digest in words: counts, and links to the console's lists."""

from dataclasses import dataclass

from schemas.escalation import Digest, Reason


@dataclass(frozen=True)
class _Line:
    words: str
    path: str


# The most pressing first.
_LINES: dict[Reason, _Line] = {
    "abnormal_result": _Line("Abnormal results that came after discharge", "/worklist?view=clinician"),
    "urgent_concern": _Line("Urgent concerns", "/worklist?view=clinician"),
    "held_death": _Line("Reported deaths that may be of our patients", "/"),
    "waiting_review": _Line("Plans that have waited too long for review", "/"),
    "overdue_item": _Line("Overdue items", "/worklist?view=overdue"),
}


def subject(digest: Digest) -> str:
    count = sum(digest.waiting.values())
    things = "1 thing needs" if count == 1 else f"{count} things need"
    return f"{'Urgent: ' if digest.is_urgent else ''}{things} you in Homeward"


def body(digest: Digest, console_url: str) -> str:
    paragraphs = []
    for reason, line in _LINES.items():
        if reason in digest.waiting:
            new = f" ({digest.new[reason]} new)" if reason in digest.new else ""
            paragraphs.append(f"{line.words}: {digest.waiting[reason]}{new}\n{console_url}{line.path}")
    paragraphs.append("This message names no patient. Sign in to see who is waiting.")
    return "\n\n".join(paragraphs)


def link(digest: Digest, console_url: str) -> str:
    """To the list that has the most pressing of what is new."""
    return console_url + next(line.path for reason, line in _LINES.items() if reason in digest.new)
