"""The fault drill, in short, and proof that each of its checks can fail."""

import subprocess
import sys
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path

import pytest

from benchmarks.drill import checks
from benchmarks.drill.facts import Acts, DigestAtTheEnd, Outcome, StayAtTheEnd
from benchmarks.drill.stories import PLANTED, Story


@pytest.mark.server
def test_ten_stays_come_through_a_killed_worker_web_service_temporal_and_postgres():
    command = [sys.executable, "-m", "benchmarks.drill", "--stays", "10", "--kill-every", "5"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("ok: ")) == (0, 19), done.stdout + done.stderr


def email(digest_id, new_concerns=1):
    message = EmailMessage()
    message["Message-ID"] = f"<{digest_id}@hospital.test>"
    message.set_content(f"Urgent concerns: 1 ({new_concerns} new)")
    return message


ACTS = Acts(["A03"], ["r accepted"], ["s-1"], ["s 1 Weight"], ["s Yes"], ["1 attempt"], ["2"])
SIGNED = StayAtTheEnd("s", "e2", "signed", shows_its_note=True, shows_its_amendment=True)
WAITING = StayAtTheEnd("w", "e0", "in_review", shows_its_note=True, shows_its_amendment=False)
DIGEST = DigestAtTheEnd("d", tries=2, is_sent=True, matters=["urgent_concern 2", "waiting_review w"])
SOUND = Outcome(ACTS, [SIGNED, WAITING], [DIGEST], [], ["s-1-note"], [email("d"), email("d")], work_left=0)


def failed(outcome, acknowledged=ACTS):
    broken = checks.of_acts(acknowledged, outcome.acts) | checks.of_stays([Story(0), Story(2)], outcome)
    broken |= checks.of_writes(outcome) | checks.of_email(outcome)
    return [check for check, breaches in broken.items() if breaches]


def test_a_sound_day_passes():
    assert failed(SOUND) == []


@pytest.mark.parametrize("kind", vars(ACTS))
def test_an_act_that_is_lost_doubled_or_never_acknowledged_fails(kind):
    check = f"{kind}: each is acknowledged, and stored once"
    more = replace(ACTS, **{kind: [*getattr(ACTS, kind), "another"]})
    doubled = replace(ACTS, **{kind: 2 * getattr(ACTS, kind)})
    assert check in failed(SOUND, acknowledged=more)
    assert check in failed(replace(SOUND, acts=more))
    assert check in failed(replace(SOUND, acts=doubled))


@pytest.mark.parametrize(
    ("changed", "check"),
    [
        ({"stays": [WAITING]}, "is there once"),
        ({"stays": [WAITING, SIGNED, SIGNED]}, "is there once"),
        ({"stays": [WAITING, replace(SIGNED, status="ready")]}, "ends as its story does"),
        ({"stays": [WAITING, replace(SIGNED, shows_its_note=False)]}, "its chart's note"),
        ({"stays": [WAITING, replace(SIGNED, shows_its_amendment=False)]}, "its amendments"),
        ({"work_left": 1}, "no work is left"),
        ({"written": ["s-1-note", "s-1-note"]}, "no write is doubled"),
        ({"written": ["s-1-note", "w-1-note"]}, "written unsigned"),
        ({"written": []}, "note is filed"),
        ({"digests": [replace(DIGEST, matters=["urgent_concern 2"])]}, "told by email"),
        ({"digests": [DIGEST, replace(DIGEST, digest_id="lost", matters=[])]}, "told by email"),
        ({"digests": [replace(DIGEST, matters=2 * DIGEST.matters)]}, "told twice"),
        ({"emails": 3 * [email("d")]}, "told twice"),
        ({"emails": [email("d", new_concerns=2)]}, "told twice"),
    ],
)
def test_each_fault_fails_its_own_check(changed, check):
    (broken,) = failed(replace(SOUND, **changed))
    assert check in broken


@pytest.mark.parametrize("word", [*PLANTED, "TESTPATIENT"])
def test_a_planted_word_is_found(word):
    assert checks.of_privacy({"logs": ["sound", f"About {word}."]}) == {"no patient data in 2 logs": [word]}


def test_a_log_with_an_unforeseen_fault_fails_and_so_does_reading_nothing():
    assert all(checks.of_logs(['{"event": "step failed"}']).values())
    assert all(checks.of_privacy({"emails": []}).values())
