"""Browsing, filtering and selecting, and the large view."""

import re
from zipfile import ZipFile

import httpx
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener
from playwright.sync_api import expect

from features import structure, water_filling
from tests.support.browser import (
    address,
    button,
    confirm,
    expect_drawn,
    expect_results,
    mark,
    pile,
    swipe,
    tiles,
)
from tests.support.pictures import encode, photo, scene

MARKUP = "<img src=x>"

register_heif_opener()


def test_a_long_grid_stays_small_and_keeps_its_place(page, visit, crowd):
    pages = []
    page.on("request", lambda request: "offset=" in request.url and pages.append(request.url))
    visit(crowd)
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
    expect_results(page, crowd.query(id=3000, k=120))
    page.go_back()
    expect(last).to_be_in_viewport()


def test_a_grid_taller_than_a_browser_can_draw_reaches_every_image(page, visit, album):
    total, image = 2_000_000, album.call("GET", "/images/1")

    def canned_page(route):
        asked = httpx.URL(route.request.url).params
        places = range(total)[int(asked["offset"]) :][: int(asked["limit"])]
        route.fulfill(json={"total": total, "images": [image | {"name": f"#{place}"} for place in places]})

    page.route(re.compile("/images.*offset="), canned_page)
    visit(album, "library?at=1234567")
    expect(page.get_by_alt_text("#1234567")).to_be_in_viewport(ratio=0.9)
    page.locator(".tile a[tabindex='0']").press("End")
    expect(page.get_by_alt_text(f"#{total - 1}")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".tile").count() < 100


def test_the_tag_filter_and_the_order_are_in_the_address(page, visit, album):
    visit(album)
    page.get_by_label("Filter by tag").select_option("green")
    page.get_by_label("Order").select_option("Newest first")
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
    expect(viewer.get_by_text("These have no overlay")).to_contain_text("Grain")
    lines = {value for name, value in vars(structure).items() if name.endswith("_COLOUR")}
    for label, colours in (("Edges", water_filling.TIME_COLOURS.values()), ("Straight lines", lines)):
        button(viewer, label).click()
        expect(viewer.locator(".legend i")).to_have_count(len(colours))
        expect_drawn(viewer.get_by_alt_text("What the feature saw"))
        legend = viewer.locator(".legend i").evaluate_all("keys => keys.map((key) => key.style.background)")
        assert set(legend) == {f"rgb{tuple(bytes.fromhex(colour[1:]))}" for colour in colours}
    button(viewer, "Keypoints").click()
    page.reload()
    expect_drawn(viewer.get_by_alt_text("What the feature saw"))
    button(viewer, "Close").click()
    expect(viewer).to_have_count(0)
    assert address(page) == {}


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


def test_the_large_view_goes_on_past_a_page_and_closes_where_it_ended(page, visit, crowd):
    page.refusals = {410}
    visit(crowd, "library?view=60")
    viewer = page.get_by_role("dialog")
    expect(viewer.get_by_text("this is its thumbnail")).to_be_visible()
    for number in range(61, 125):
        page.wait_for_function("() => document.querySelector('.next').ariaDisabled === 'false'")
        page.keyboard.press("ArrowRight")
        assert address(page)["view"] == str(number)
    swipe(page, viewer.locator(".stage"), (0.7, 0.3), (0.3, 0.3))
    expect(viewer.get_by_role("heading", name="125.jpg")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="125.jpg")).to_be_focused()
    expect(page.get_by_role("link", name="125.jpg")).to_be_in_viewport(ratio=0.9)

    visit(crowd, "search?id=1")
    button(page.locator(".cards [data-id='61']"), "View large").click()
    button(viewer, "Next").click()
    expect(viewer.get_by_role("heading", name="62.jpg")).to_be_visible()
    button(viewer, "Close").click()
    expect(page.get_by_role("link", name="62.jpg", exact=True)).to_be_focused()


def with_facts(seed, format, camera, taken, caption=""):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Model: camera, ExifTags.Base.ImageDescription: caption})
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    return encode(scene(seed), format, exif=exif.tobytes())


def test_words_and_facets_narrow_the_library_and_the_large_view_shows_the_facts(page, visit, service):
    service.add(
        with_facts(1, "HEIF", "X100V", "2019:07:04 18:00:00", "A boat at dusk"), "sea/1.heic", tag="fine"
    )
    service.add(with_facts(2, "JPEG", "X100V", "2019:09:01 09:00:00"), "sea/2.jpg", tag="fine")
    service.add(with_facts(3, "JPEG", "Pixel 8", "2024:01:01 12:00:00"), "town/3.jpg")
    service.add_photos([4])
    visit(service)
    dates = page.get_by_label("Filter by date")
    expect(dates.get_by_role("option")).to_have_text(["Any date", "2024 (1)", "2019 (2)"])
    dates.select_option("2019")
    dates.select_option("September 2019 (1)")
    expect(tiles(page)).to_have_attribute("alt", "sea/2.jpg")
    page.get_by_role("link", name="Clear").click()
    page.get_by_label("Filter by camera").select_option("Pixel 8 (1)")
    expect(page.get_by_label("Filter by folder").get_by_role("option")).to_have_text(
        ["All folders", "town (1)"]
    )
    page.get_by_role("link", name="Clear").click()
    page.get_by_label("Filter by folder").select_option("sea (2)")
    expect(tiles(page)).to_have_count(2)
    page.get_by_label("Name, caption or keyword").press_sequentially("BOAT")
    expect(tiles(page)).to_have_count(1)
    expect(page.get_by_label("Name, caption or keyword")).to_be_focused()

    visit(service, "library?tag=fine&view=1")
    viewer = page.get_by_role("dialog")
    expect(viewer.locator("dl")).to_contain_text("CaptionA boat at duskTaken4 Jul 2019, 18:00CameraX100V")
    expect_drawn(viewer.locator(".original.shown"))
    button(viewer, "Remove fine").click()
    expect(tiles(page)).to_have_count(1)
    page.keyboard.press("ArrowRight")
    expect(viewer.get_by_role("heading", name="sea/2.jpg")).to_be_visible()
    page.refusals.add(404)  # A request for the picture may still be under way when it goes.
    button(viewer, "Remove").click()
    confirm(page, "Remove")
    expect(page.get_by_text("No image passes these filters")).to_be_visible()
    assert service.total() == 3


def test_many_are_selected_and_then_tagged_exported_and_removed(page, visit, service):
    service.add_photos(range(1, 6))
    visit(service)
    button(page, "Select").nth(1).click()
    page.get_by_alt_text("4.jpg").click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_label("Tag them as").fill("trip")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Filter by tag")).to_contain_text("trip (3)")

    button(page, "Export").click()
    with page.expect_download() as download:
        confirm(page, "Download")
    with ZipFile(download.value.path()) as archive:
        assert archive.namelist() == ["2.jpg", "3.jpg", "4.jpg", "images.csv"]

    page.refusals = {404}
    service.call("DELETE", "/images/3")
    button(page, "Remove").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 files stored by Lookalike will be deleted")
    confirm(page, "Remove")
    expect(tiles(page)).to_have_count(2)
    button(page, "Select many").click()
    button(page, "Select all").click()
    expect(page.get_by_text("2 selected")).to_be_visible()
