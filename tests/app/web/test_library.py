"""Adding, browsing, the large view, classes and duplicates."""

import re

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from app.services.recorded_jobs import recorded
from features import structure, water_filling
from tests.support.browser import address, button, drop, expect_drawn, expect_results, mark, pile
from tests.support.bulk import add_blends
from tests.support.pictures import encode, photo, scene, write_photos
from tests.support.servers import eventually, serving

MARKUP = "<img src=x>"


def names(service):
    return {image["name"] for image in service.call("GET", "/images")["images"]}


def test_an_empty_collection_says_what_to_do_and_takes_a_folder(page, visit, service, tmp_path):
    write_photos(tmp_path / "holiday/beach", [1, 2])
    (tmp_path / "holiday/.DS_Store").write_text("x")
    visit(service)
    expect(page.get_by_role("heading", name="Add your first pictures")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a folder").click()
    chooser.value.set_files(tmp_path / "holiday")
    expect(page.get_by_text("Added 2 images · 1 skipped")).to_be_visible()
    expect_drawn(page.get_by_alt_text("beach/2.jpg"))
    assert names(service) == {"beach/1.jpg", "beach/2.jpg"}


def test_dropped_files_show_progress_and_named_failures(page, visit, service):
    service.add_photos([1])
    page.refusals = {415}
    held = []
    page.route("**/images?name=2.jpg", lambda route: held.append(route))
    visit(service)
    drop(page, "Add to the library", {"1.jpg": photo(1), "notes.txt": b"words", "2.jpg": photo(2)})
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 2)
    eventually(lambda: page.title() and held)[0].continue_()  # any call lets Playwright run its handlers
    expect(page.get_by_text("Added 1 image · 1 already here")).to_be_visible()
    expect(page.get_by_role("list", name="Failures")).to_contain_text("notes.txt")
    expect(page.locator(".tile img").first).to_have_attribute("alt", "2.jpg")


def test_a_dropped_folder_is_walked(page, visit, service, tmp_path):
    write_photos(tmp_path / "holiday", [1])
    write_photos(tmp_path / "holiday/beach/day", [2, 3])
    visit(service)
    page.locator("header").wait_for()
    data = {"items": [], "files": [str(tmp_path / "holiday")], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})
    expect(page.get_by_text("Added 3 images")).to_be_visible()
    assert names(service) == {"1.jpg", "beach/day/2.jpg", "beach/day/3.jpg"}


def test_a_running_job_shows_and_its_failures_stay_until_dismissed(page, visit, service):
    with recorded(service.runtime.jobs, service.collection.database).run("import", "Pictures", 40) as job:
        job.advance("added", 10)
        job.fail("half.jpg", "It is cut short.")
        job.report()
        visit(service)
        expect(page.get_by_role("progressbar", name="Adding Pictures")).to_have_js_property("value", 10)
        service.add_photos([1])
        expect_drawn(page.get_by_alt_text("1.jpg"))
    expect(page.get_by_role("list", name="Failures")).to_have_text("half.jpg It is cut short.")
    button(page, "Dismiss").click()
    page.reload()
    expect_drawn(page.get_by_alt_text("1.jpg"))
    expect(page.get_by_text("half.jpg")).to_have_count(0)


def test_a_long_grid_stays_small_and_keeps_its_place(page, visit, service):
    add_blends(service, photo(1), photo(2), np.linspace(0, 1, 3000))
    pages = []
    page.on("request", lambda request: "/images?" in request.url and pages.append(request.url))
    visit(service)
    page.locator(".tile a").first.press("End")
    last = page.locator("a[href$='id=3000']")
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport(ratio=0.9)
    assert page.locator(".tile").count() < 100
    assert len(pages) < 10
    page.wait_for_url(re.compile("at=29"))
    last.click()
    expect(page.get_by_role("heading", name="Lookalikes")).to_be_visible()
    button(page, "Show more").click()
    expect_results(page, service.query(id=3000, k=120))
    page.go_back()
    expect(last).to_be_in_viewport()


def test_a_grid_taller_than_a_browser_can_draw_reaches_every_image(page, visit, album):
    total, image = 2_000_000, album.call("GET", "/images/1")

    def canned_page(route):
        asked = httpx.URL(route.request.url).params
        places = range(total)[int(asked["offset"]) :][: int(asked["limit"])]
        route.fulfill(json={"total": total, "images": [image | {"name": f"#{place}"} for place in places]})

    page.route("**/images?*", canned_page)
    visit(album, "library?at=1234567")
    expect(page.get_by_alt_text("#1234567")).to_be_in_viewport(ratio=0.9)
    page.locator(".tile a[tabindex='0']").press("End")
    expect(page.get_by_alt_text(f"#{total - 1}")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".tile").count() < 100


def test_the_tag_filter_and_the_order_are_in_the_address(page, visit, album):
    visit(album)
    page.get_by_label("Filter by tag").select_option("green")
    page.get_by_role("link", name="Oldest first").click()
    page.reload()
    expect(page.locator(".tile img")).to_have_count(8)
    expect(page.locator(".tile img").first).to_have_attribute("alt", "16.jpg")
    page.go_back()
    page.go_back()
    expect(page.get_by_text("25 images")).to_be_visible()


def test_the_large_view_steps_and_draws_what_each_feature_saw(page, visit, album):
    visit(album)
    button(page, "View large").first.click()
    viewer = page.get_by_role("dialog")
    button(viewer, "Next").click()
    expect(viewer.get_by_role("heading", name="2.jpg")).to_be_visible()
    expect_drawn(viewer.locator(".original.shown"))
    lines = {value for name, value in vars(structure).items() if name.endswith("_COLOUR")}
    for label, colours in (("Edges", water_filling.TIME_COLOURS.values()), ("Straight lines", lines)):
        button(viewer, label).click()
        expect(viewer.locator(".legend i")).to_have_count(len(colours))
        expect_drawn(viewer.get_by_alt_text("What the feature saw"))
        legend = viewer.locator(".legend i").evaluate_all("keys => keys.map((key) => key.style.background)")
        assert set(legend) == {f"rgb{tuple(bytes.fromhex(colour[1:]))}" for colour in colours}
    page.reload()
    expect_drawn(viewer.get_by_alt_text("What the feature saw"))
    button(viewer, "Close").click()
    expect(viewer).to_have_count(0)
    assert address(page) == {}


@pytest.mark.parametrize("original", ["a TIFF", "gone"])
def test_the_thumbnail_stands_in_for_an_original_that_cannot_be_shown(
    page, visit, sqlite_settings, tmp_path, original
):
    file = tmp_path / "scans/scan.tif"
    file.parent.mkdir()
    file.write_bytes(encode(scene(1), "TIFF"))
    with serving(sqlite_settings, file.parent) as service:
        eventually(service.total)
        if original == "gone":
            file.unlink()
            page.refusals = {410}
        visit(service, "library?view=1")
        expect(page.get_by_text("this is its thumbnail")).to_be_visible()
        expect_drawn(page.get_by_role("dialog").get_by_alt_text("scan.tif"))
        page.goto("about:blank")


def test_markup_in_names_tags_and_metadata_stays_text(page, visit, service):
    for seed in (1, 2):
        service.add(photo(seed), MARKUP, tag=MARKUP, metadata=f'{{"{MARKUP}": "{MARKUP}"}}')
    visit(service, "search?id=1&view=2")
    viewer = page.get_by_role("dialog")
    expect(viewer.get_by_text(MARKUP, exact=True)).to_have_count(4)
    viewer.get_by_label("Add a tag").fill("<b>new")
    button(viewer, "Tag").click()
    button(viewer, f"Remove {MARKUP}").click()
    expect(viewer.locator(".chips")).to_have_text("<b>new")
    assert page.locator("img[src=x]").count() == 0
    button(viewer, "Close").click()
    mark(page, 0, "Good")
    expect(pile(page, "good")).to_have_attribute("alt", MARKUP)


def test_each_class_shows_its_best_matches(page, visit, album):
    album.call("PUT", "/classifiers/hues", json={"examples": {"warm": [1, 2, 3], "cold": [17, 18, 19]}})
    visit(album)
    page.get_by_role("link", name="Buildings").click()
    expect_results(page, album.call("GET", "/classifiers/buildings/images?label=building&k=60"))
    page.get_by_role("link", name="Non-building").click()
    expect_results(page, album.call("GET", "/classifiers/buildings/images?label=non-building&k=60"))
    page.get_by_label("Classifier").select_option("hues")
    page.get_by_role("link", name="Cold").click()
    expect_results(page, album.call("GET", "/classifiers/hues/images?label=cold&k=60"))


def test_duplicates_stand_side_by_side(page, visit, album):
    visit(album, "duplicates")
    copies = page.locator(".group").get_by_role("listitem")
    expect(copies).to_have_text(
        [re.compile(r"1\.jpg192 × 128 Largest"), re.compile(r"copy\.jpg168 × 112\s*$")]
    )
    left, right = (copy.bounding_box() for copy in copies.all())
    assert left["y"] == right["y"]
