"""The console in real Chromium."""

from datetime import timedelta

from playwright.async_api import expect

from homeward.store import charts
from tests.charts import allergy, diagnosis, note, patient, prescription
from tests.console.browser import press, printed, serious_violations
from tests.harness import CLAUDE
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan

MARKUP = "<img src=x onerror=alert(1)>"


async def test_a_clinician_signs_in_edits_answers_approves_prints_and_ticks(
    provider, open_service, open_page
):
    async with open_service(oidc_client_id="console", contact="Ward 7, 555-0100") as service:
        spanish = patient(communication=[{"language": {"text": "Spanish"}}], name=[{"family": "Testpatient"}])
        stay = await service.plan(sound_chart(spanish, *METFORMIN_IN_KIDNEY_FAILURE))
        page = await open_page(f"{service.url}/stays/{stay.stay_id}/sheet")
        assert await serious_violations(page) == []
        await press(page, "Sign in with your hospital account", "link")
        assert all("DRAFT" in each for each in await printed(page))
        await press(page, "Back to the stay", "link")
        await expect(page.locator(".finding.block").first).to_contain_text(
            "creatinine 2.4 mg/dL, Mar 25, 2025, 06:00"
        )
        assert await serious_violations(page) == []

        await press(page, "Edit the plan", "link")
        await page.get_by_role("group", name="Action 1", exact=True).get_by_label("Remove").check()
        await press(page, "Check again")
        await expect(page.get_by_text("No decision on Amlodipine")).to_be_visible()
        await press(page, "taking Amlodipine")
        await expect(page.get_by_text("No decision on Amlodipine")).to_have_count(0)
        await press(page, "Add to what to know")
        await expect(page.get_by_label("Words for the patient").last).to_be_focused()
        await page.keyboard.type("Bring your glasses.")
        assert await serious_violations(page) == []
        assert (await service.stay(stay.stay_id)).version == 1
        await press(page, "Save")
        await expect(page.locator(".changes li")).to_have_text(["Now Bring your glasses."])

        await expect(page.get_by_role("button", name="Approve and sign")).to_be_disabled()
        await page.get_by_text("Intended, because").click()
        await expect(page.get_by_label("Why", exact=True)).to_be_focused()
        await page.keyboard.type("The kidney team agrees.")
        await page.keyboard.press("Enter")
        await press(page, "Approve and sign version 3")
        await expect(page.get_by_role("status")).to_contain_text("Version 3 is signed")
        assert (await service.stay(stay.stay_id)).signed_by == "Reviewer A"

        await press(page, "Patient sheet", "link")
        sheet = " ".join(await printed(page))
        assert "DRAFT" not in sheet and "Sign out" not in sheet
        assert all(words in sheet for words in ("Bring your glasses", "interpreter: Spanish", "555-0100"))
        assert await serious_violations(page) == []
        await page.goto(f"{service.url}/stays/{stay.stay_id}/handoff")
        assert "The kidney team agrees." in " ".join(await printed(page))
        await page.goto(f"{service.url}/stays/{stay.stay_id}")
        await page.get_by_label("Count the deadlines from now").check()
        await press(page, "Follow this plan")
        await service.following(await service.stay(stay.stay_id))
        await press(page, "Worklist", "link")
        await page.get_by_label("Search").fill("transitions nurse")
        await expect(page.locator("tbody tr")).to_have_count(1)
        assert await serious_violations(page) == []
        await press(page, "Testpatient", "link")
        await press(page, "Not done")
        await expect(page.get_by_role("alert")).to_contain_text("Say why")
        async with page.expect_navigation():
            await page.get_by_role("button", name="Done", exact=True).first.click()
        await expect(page.locator(".items li").first).to_contain_text("by Reviewer A")
        assert await serious_violations(page) == []

        await press(page, "Sign out")
        await page.goto(service.url)
        assert "/login" in page.url


async def test_markup_stays_text_and_the_queue_updates_by_itself(claude, open_service, open_page):
    advice = {
        "findings": [{"kind": "other", "message": MARKUP, "evidence": ["D1"]}],
        "recommendation": "revise",
    }
    claude.replies(
        sound_plan({"type": "education", "details": f"</textarea>{MARKUP}"}) | {"reasoning": MARKUP}, advice
    )
    planted = patient(name=[{"family": f"Zed{MARKUP}"}]), diagnosis("R69", MARKUP), allergy(f'">{MARKUP}')
    async with open_service(critic="claude") as service:
        page = await open_page("about:blank")
        await page.clock.install()
        await page.goto(await service.link())
        await expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        stay = await service.plan(sound_chart(*planted), CLAUDE)
        await service.until(stay, lambda now: now.critique)
        await service.plan(sound_chart(prescription("Atorvastatin", "20 mg once a day")), name="other")
        await page.clock.fast_forward(10_000)
        await expect(page.locator("tbody tr")).to_have_count(2)
        assert await serious_violations(page) == []
        await page.get_by_label("Search").fill("zed")
        await expect(page.locator("tbody th a")).to_have_text([f"Zed{MARKUP}"])
        for below in ("", "/edit", "/sheet", "/handoff"):
            await page.goto(f"{service.url}/stays/{stay.stay_id}{below}")
            await expect(page.locator("main")).to_contain_text(f"</textarea>{MARKUP}")
            await expect(page.locator("img")).to_have_count(0)
        await page.goto(f"{service.url}/quality")
        assert await page.locator("img").evaluate_all("all => all.filter(i => i.naturalWidth).length") == 4
        assert await serious_violations(page) == []


async def test_a_question_opens_its_note_with_the_words_marked_and_its_text_stays_text(service, open_page):
    text = f"{MARKUP}\nRecommendations:\n- Do not discharge on amlodipine.\n- Cardiology in 2 weeks."
    stay = await service.plan(sound_chart(note(text, "Consult note")))
    page = await open_page(await service.link())
    await page.goto(f"{service.url}/stays/{stay.stay_id}")
    await expect(page.locator("#notes")).to_contain_text("Consult note, March 25 at 06:00; within 14 days")
    await press(page, "Open it at these words", "link")
    await expect(page.locator("mark")).to_have_text("Do not discharge on amlodipine")
    await expect(page.locator("pre")).to_contain_text(MARKUP)

    await service.db.execute("UPDATE charts SET created_at = '2020-01-01'")
    await charts.drop_unused(service.db, timedelta(days=90))
    await page.reload()
    await expect(page.locator("main")).to_contain_text("no longer kept here")
