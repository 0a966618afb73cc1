"""Answering, amending and editing in real Chromium."""

import pytest
from playwright.async_api import expect

from tests.charts import home_medicine, prescription, result
from tests.console.browser import DESKTOP, PHONE, enter, press, serious_violations, tab_to, type_in
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart

AMOXICILLIN = prescription("Amoxicillin", "500 mg three times a day for 5 days")


async def pick(page, choice, *typed):
    """Opens a choice, types in its fields in turn and sends it, all by keyboard."""
    await tab_to(page, page.locator("summary", has_text=choice).locator("visible=true").first)
    await page.keyboard.press("Enter")
    await expect(page.locator("details[open][name=choice] :is(input, select):focus")).to_have_count(1)
    for place, text in enumerate(typed):
        if place:
            await page.keyboard.press("Tab")
        await page.keyboard.type(text)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


def medicine(page, name):
    return page.locator("fieldset", has=page.locator(f"input[value='{name}']"))


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
async def test_a_stay_is_amended_answered_edited_and_signed_by_keyboard_alone(service, open_page, viewport):
    chart = sound_chart(AMOXICILLIN, home_medicine("Lantus"), result("2345-7", 212, "mg/dL"))
    stay = await service.plan(chart)
    page = await open_page(await service.link(), viewport)
    await page.goto(f"{service.url}/stays/{stay.stay_id}")

    await pick(page, "Allergy", "penicillin", "anaphylaxis")
    await expect(page.locator(".finding.block.fail")).to_contain_text("Amoxicillin")
    assert await serious_violations(page) == []
    await pick(page, "Stop it", "you are allergic to it")
    await expect(page.locator("#audit")).to_contain_text(
        "Stop Amoxicillin: you are allergic to it Reviewer A"
    )
    await pick(page, "Give this dose", "plenty")
    await expect(page.get_by_role("alert")).to_contain_text("Write how much and how often")
    await expect(page.locator("details[open] input[name=dose]")).to_have_value("plenty")

    await enter(page, page.get_by_role("link", name="Edit the plan"))
    lantus = medicine(page, "Lantus")
    await expect(lantus).to_contain_text("212")
    await expect(page.get_by_role("button", name="Save")).to_be_in_viewport()
    await type_in(page, lantus.get_by_label("Dose", exact=True), "18 units")
    await type_in(page, lantus.get_by_label("How often"), "at bedtime")
    await type_in(page, lantus.get_by_label("Reason"), "your sugar was high")
    await type_in(page, page.get_by_label("Due in (days)").first, "99999999999")
    await enter(page, page.get_by_role("button", name="Save"))
    await expect(page.get_by_role("alert")).to_contain_text("at most ten years")
    await type_in(page, page.get_by_label("Due in (days)").first, "2")
    await enter(page, page.get_by_role("button", name="Check again"))
    await expect(lantus.locator("dd").first).to_contain_text("Lantus: 18 units")
    await expect(lantus).not_to_contain_text("same dose")
    assert await serious_violations(page) == []
    await enter(page, page.get_by_role("button", name="Save"))
    await expect(page.locator(".medicines")).to_contain_text("Why: your sugar was high.")
    planned = await page.locator("td[data-label=Planned]").first.bounding_box()
    assert planned["width"] > 250

    while await page.locator(".finding.block:not(.settled)").count():
        await pick(
            page,
            "I have checked"
            if not await page.get_by_text("Intended, because").locator("visible=true").count()
            else "Intended",
            "Seen",
        )
    await enter(page, page.get_by_role("button", name="Approve and sign"))
    await expect(page.get_by_role("status")).to_contain_text("is signed")


async def test_two_peoples_edits_are_merged_and_a_double_click_is_one(service, open_page):
    stay = await service.plan(sound_chart(*METFORMIN_IN_KIDNEY_FAILURE))
    first, second, third, signer = [
        await open_page(await service.link(f"Reviewer {name}")) for name in "ABCD"
    ]
    for page in (first, second, third):
        await page.goto(f"{service.url}/stays/{stay.stay_id}/edit")
    await medicine(first, "Metformin").get_by_label("Dose", exact=True).fill("250 mg")
    await second.get_by_label("Words for the patient").last.fill("Rest for a week.")
    await medicine(third, "Metformin").get_by_label("Decision").select_option("stop")

    await press(first, "Save")
    await press(second, "Save")
    await expect(second.locator("main")).to_contain_text("Metformin: 250 mg")
    await press(third, "Save")
    await expect(third.get_by_role("alert")).to_contain_text("Someone else has changed Metformin")
    await third.get_by_label("keep mine").check()
    await press(third, "Save")
    words = [action.details for action in (await service.stay(stay.stay_id)).plan.actions]
    assert "Rest for a week." in words
    assert next(each for each in words if "Metformin" in each).startswith("Stop Metformin.")

    await signer.goto(f"{service.url}/stays/{stay.stay_id}")
    await pick(signer, "I have checked", "It is to stop")
    await signer.get_by_label("Note").fill("A long and careful note.")
    stay = await service.stay(stay.stay_id)
    plan = stay.plan.model_dump()
    await service.review(
        stay, "edit", plan=plan | {"actions": [*plan["actions"], {"type": "education", "details": "Walk."}]}
    )
    await press(signer, "Approve and sign version 5")
    await expect(signer.get_by_role("alert")).to_contain_text("The plan is at version 6")
    await expect(signer.get_by_role("heading", name="What changed since you read version 5")).to_be_visible()
    await expect(signer.get_by_label("Note")).to_have_value("A long and careful note.")

    form = await signer.locator("#decide").evaluate("form => Object.fromEntries(new FormData(form))")
    for _ in range(2):
        answer = await signer.request.post(signer.url.partition("?")[0], form=form | {"decision": "approve"})
        assert "Version 6 is signed." in await answer.text()
