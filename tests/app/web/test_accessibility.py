"""The keyboard alone, and axe-core on every view."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import address, button, expect_drawn, expect_round, mark, pile, require, results

AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))"""
OVERFLOWING = """[document.documentElement, ...document.querySelectorAll("header, .search, .scroller, .details")]
  .filter((element) => element.scrollWidth > element.clientWidth).map((element) => element.className)"""


def tab_to(page, target, key="Tab"):
    target.wait_for(state="attached")
    for _ in range(40):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} never reaches {target}")


def test_a_whole_search_by_keyboard_alone(page, visit, album):
    press = page.keyboard.press
    visit(album)
    tab_to(page, page.get_by_role("link", name="1.jpg", exact=True))
    press("ArrowRight")
    press("v")
    expect(page.get_by_role("dialog").get_by_role("heading", name="2.jpg")).to_be_visible()
    press("ArrowRight")
    expect(page.get_by_role("dialog").get_by_role("heading", name="3.jpg")).to_be_visible()
    press("Escape")
    expect(page.get_by_role("link", name="3.jpg", exact=True)).to_be_focused()
    press(" ")
    expect(page.get_by_text("1 selected")).to_be_visible()
    press("Escape")
    expect(page.get_by_text("1 selected")).to_have_count(0)
    press("Enter")

    expect(results(page).first.get_by_role("link")).to_be_focused()
    press("ArrowRight")
    for number, key in enumerate("ggb", 1):
        press(key)
        expect(results(page)).to_have_count(24 - number)
        expect(results(page).nth(1).get_by_role("link")).to_be_focused()
    expect(pile(page, "bad")).to_have_count(1)
    press("u")
    expect_round(page, 2)
    expect(pile(page, "bad")).to_have_count(0)

    tab_to(page, page.get_by_label("Tag all good"))
    page.keyboard.type("bug\n")  # each letter is a shortcut elsewhere
    expect(page.get_by_text("Tagged 2 “bug”")).to_be_visible()

    tab_to(page, button(page, "Search a region"), "Shift+Tab")
    press("Enter")
    tab_to(page, page.get_by_role("application"), "Shift+Tab")
    press("ArrowLeft")
    press("Shift+ArrowDown")
    page.wait_for_url(re.compile("0.55"))
    assert address(page)["region"] == "0.2,0.25,0.5,0.55"
    expect(pile(page, "good")).to_have_count(2)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_view_fits_and_axe_finds_nothing_serious(page, visit, album, service, scheme, width):
    require(AXE.exists(), "axe-core is not installed. Run `npm install --prefix tests/app/web`.")
    page.add_init_script(path=AXE)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})

    def audit(ready):
        expect(ready).to_be_visible()
        assert page.evaluate(VIOLATIONS) == []
        assert page.evaluate(OVERFLOWING) == []

    visit(service)
    audit(button(page, "Choose files"))
    visit(album, "library?tag=red")
    button(page, "Add").click()
    audit(page.get_by_alt_text("2.jpg"))
    page.keyboard.press("Escape")
    button(page, "Select many").click()
    page.get_by_alt_text("2.jpg").click()
    audit(page.get_by_text("1 selected"))
    visit(album, "classes?label=non-building")
    audit(page.get_by_role("list", name="Best matches"))
    button(page, "New classifier").click()
    audit(page.get_by_role("group", name="Classes"))
    visit(album, "duplicates")
    audit(page.get_by_text("Best copy"))
    visit(album, "tags")
    audit(page.get_by_role("list", name="Tags"))
    visit(album, "tags?name=red&show=doubts")
    audit(page.get_by_role("list", name="Doubts"))
    visit(album, "status")
    audit(button(page, "Turn on").first)
    visit(album, "search?id=1")
    audit(page.get_by_role("list", name="Matches"))
    page.get_by_role("list", name="Matches").get_by_role("link").click()
    audit(page.get_by_role("slider"))
    visit(album, "search?color=d92b2b:5,2853c4:5&tag=red")
    audit(results(page).first)
    visit(album, "search?id=2&tag=red&region=0,0,0.5,1")
    mark(page, 0, "Good")
    mark(page, 0, "Bad")
    expect_round(page, 2)
    if width < 760:
        button(page, "Show the weights").click()
    audit(page.get_by_role("list", name="Component weights"))
    button(page, "Adjust").click()
    audit(page.get_by_role("group", name="Starting weights"))
    button(results(page).first, "View large").click()
    button(page.get_by_role("dialog"), "Straight lines").click()
    expect_drawn(page.get_by_alt_text("What the feature saw"))
    audit(page.get_by_role("heading", name="Why it matched"))
