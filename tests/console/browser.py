"""Driving the console in real Chromium."""

import asyncio
import io

from playwright.async_api import expect
from pypdf import PdfReader

from tests.peers import FOLDER, node

expect.set_options(timeout=60_000)
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}
TABLET = {"width": 768, "height": 1024}


async def press(page, name, role="button"):
    async with page.expect_navigation():
        await page.get_by_role(role, name=name).first.click()


async def printed(page):
    return [" ".join(each.extract_text().split()) for each in PdfReader(io.BytesIO(await page.pdf())).pages]


async def serious_violations(page):
    if not await page.evaluate("'axe' in window"):
        await asyncio.to_thread(node)
        await page.evaluate((FOLDER / "node_modules/axe-core/axe.min.js").read_text())
    # Every rule is run. Describing each node that passed would take most of the time.
    violations = await page.evaluate("axe.run({resultTypes: ['violations']}).then(found => found.violations)")
    found = [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]
    too_wide = await page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return found + ["wider than the screen"] * too_wide


async def tab_to(page, target):
    """With the keyboard alone, so it fails for a control that Tab cannot reach."""
    element = await target.element_handle()
    for _ in range(400):
        if await element.evaluate("each => each === document.activeElement"):
            return
        await page.keyboard.press("Tab")
    raise AssertionError("Tab never reached it")


async def enter(page, target):
    """Presses a link or a button with the keyboard alone."""
    await tab_to(page, target)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def type_in(page, target, text):
    await tab_to(page, target)
    await page.keyboard.press("Control+A")
    await page.keyboard.type(text)


async def assert_accessible(page):
    """At the width of a desktop and of a phone. The page is left as wide as it was."""
    own = page.viewport_size
    for size in (DESKTOP, PHONE):
        await page.set_viewport_size(size)
        assert await serious_violations(page) == [], size
    await page.set_viewport_size(own)
