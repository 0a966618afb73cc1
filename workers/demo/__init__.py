"""Synthetic stays, and a faulty Planner that shows what the audit catches. No real person is in them."""

from pathlib import Path

STAYS = Path(__file__).parent / "stays"

SIGNED = "demo-atrial-fibrillation"
STORIES = {
    "demo-heart-failure": "A sound draft passes at once.",
    SIGNED: "The first draft drops apixaban and is sent back. The second passes, is signed, and is followed.",
    "demo-kidney": "The draft is faithful, but the prescription is unsafe. Only a prescriber can mend it.",
    "demo-pneumonia": "No allergy record reached the chart. Unknown is not none, so a person must look.",
    "demo-warfarin": "Three confident drafts leave out the INR test. The stay is buffered for replay.",
    "demo-died": "The patient died in hospital, so nothing is drafted.",
}
