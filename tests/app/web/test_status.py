"""Folders, and turning on search by meaning."""

import os

import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

from tests.support.browser import button, confirm, expect_results, results, tiles
from tests.support.pictures import encode, photo, write_photos
from tests.support.servers import serving

LONG_AGO = (1e9, 1e9)
MODEL_PATIENCE_MS = 600_000


def test_a_folder_shows_what_is_missing_and_what_failed_and_is_scanned(
    page, visit, sqlite_settings, tmp_path
):
    folder = write_photos(tmp_path / "Pictures", [1, 2])
    (folder / "half.jpg").write_bytes(photo(3)[:1500])
    for file in folder.iterdir():
        os.utime(file, LONG_AGO)  # A fresh file that is cut short may still be arriving.
    with serving(sqlite_settings, folder) as service:
        visit(service, "status")
        sheet = page.locator(".sheet").filter(has_text="Folders")
        expect(sheet).to_contain_text(f"{folder}2 images · 1 skipped · last scanned")
        expect(sheet.get_by_role("list", name="Failures")).to_contain_text("half.jpg")
        (folder / "2.jpg").unlink()
        with page.expect_response("**/scan") as scan:
            button(page, "Scan now").click()
        assert scan.value.ok
        page.get_by_role("link", name="1 file missing").click()
        expect(tiles(page)).to_have_attribute("alt", "2.jpg")

        visit(service, "library?view=1")
        page.refusals = {404, 410}
        button(page, "Remove").click()
        expect(page.locator(".confirm")).to_contain_text("1 file in your folders will stay on disk")
        confirm(page, "Remove")
        assert (service.total(), (folder / "1.jpg").exists()) == (1, True)
        page.goto("about:blank")


def test_meaning_is_turned_on_and_words_find_pictures_without_interrupting_the_typing(page, visit, service):
    cat, rocket = (
        service.add(encode(Image.fromarray(each()), "JPEG")) for each in (data.chelsea, data.rocket)
    )
    visit(service, "status")
    expect(page.get_by_role("heading", name="by words (many languages)")).to_be_visible()
    button(page.get_by_role("listitem").filter(has_text="by words (mainly English)"), "Turn on").click()
    expect(page.get_by_role("dialog")).to_contain_text("of one core to read your pictures")
    confirm(page, "Turn on")
    words = page.get_by_label("Search by words")
    expect(words.or_(page.get_by_role("alert"))).to_be_visible(timeout=MODEL_PATIENCE_MS)
    if page.get_by_text("Cannot download").count():
        pytest.skip("The model cannot be downloaded here, so searching by words is not tested.")

    words.press_sequentially("a cat\n")
    expect(results(page).first).to_have_attribute("data-id", str(cat), timeout=MODEL_PATIENCE_MS)
    page.keyboard.type(" in a big bag")
    expect(words).to_have_value("a cat in a big bag")
    expect(page.get_by_role("region", name="Marked")).to_have_count(0)
    words.fill("rocket & sky")
    words.press("Enter")
    expect(page.get_by_role("blockquote")).to_have_text("rocket & sky")
    expect_results(page, {"results": [{"id": rocket}, {"id": cat}]})
