"""Adding pictures, and the account that the page gives of it."""

import hashlib

from playwright.sync_api import expect

from app.services.recorded_jobs import recorded
from tests.support.browser import address, button, drag_from_disk, drop, expect_drawn, tiles
from tests.support.pictures import photo, write_photos
from tests.support.servers import eventually

DIGESTS = """async (sizes) => {
  Object.defineProperty(crypto, "subtle", { value: undefined });
  const { sha256 } = await import("/web/lib/sha256.js");
  return Promise.all(sizes.map((size) => sha256(Uint8Array.from({ length: size }, (_, index) => index % 251).buffer)));
}"""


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
    drop(
        page,
        "Add to the library",
        {"1.jpg": photo(1), "notes.txt": b"words", "2.jpg": photo(2), "0.jpg": b""},
    )
    expect(page.get_by_role("progressbar", name="Adding images")).to_have_js_property("value", 3)
    eventually(lambda: page.title() and held)[0].continue_()  # any call lets Playwright run its handlers
    expect(page.get_by_text("Added 1 image · 1 already here")).to_be_visible()
    expect(page.get_by_role("list", name="Failures")).to_contain_text("notes.txt")
    expect(page.get_by_text("0.jpg The file is empty.")).to_be_visible()
    expect(page.locator(".tile img").first).to_have_attribute("alt", "2.jpg")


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


def test_a_folder_is_added_wherever_it_is_dropped_and_never_twice(page, visit, service, tmp_path):
    service.add_photos([9], tag="old")
    write_photos(tmp_path / "holiday", [1])
    write_photos(tmp_path / "holiday/beach/day", [2, 3])
    (tmp_path / "holiday/beach/day/3.jpg").with_stem("again").write_bytes(photo(3))
    visit(service, "library?tag=old")
    drag_from_disk(page, tmp_path / "holiday", tiles(page))
    expect(page.get_by_text("Added 3 images · 1 already here")).to_be_visible()
    assert {"1.jpg", "beach/day/2.jpg"} < names(service)
    assert address(page)["tag"] == "old"
    drag_from_disk(page, tmp_path / "holiday/beach", page.get_by_role("heading", name="Library"))
    expect(page.get_by_text("Added 0 images · 3 already here")).to_be_visible()
    page.get_by_text("Already here", exact=True).click()
    expect(page.get_by_text("day/2.jpg is in the library as beach/day/2.jpg")).to_be_visible()
    assert service.total() == 4


def test_uploads_wait_out_an_outage_and_a_reload_is_warned_of(page, visit, service):
    page.refusals = {"ERR_INTERNET_DISCONNECTED"}
    visit(service)
    page.locator("header").wait_for()
    page.context.set_offline(True)
    drop(page, "Add to the library", {f"{seed}.jpg": photo(seed) for seed in range(5)})
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect(page.get_by_text("Added 5 images", exact=True)).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page.route("**/images?name=*", lambda route: None)
    button(page, "Dismiss").click()  # A browser warns only someone who has touched the page.
    drop(page, "Add to the library", {"8.jpg": photo(8), "9.jpg": photo(9)})
    expect(page.get_by_role("progressbar", name="Adding images")).to_be_visible()
    page.reload()
    expect(page.get_by_text("closed with 2 files still to add")).to_be_visible()
    assert warnings == ["beforeunload"]


def test_repeated_imports_end_in_one_true_summary(page, visit, service):
    jobs = recorded(service.runtime.jobs, service.collection.database)
    for _ in range(4):
        with jobs.run("import", "Broken", 130) as job:
            for number in range(130):
                job.fail(f"{number}.jpg", "It is cut short.")
            job.progress.reasons["damaged"] = 130
            job.advance("skipped", 130)
    with jobs.run("import", "Clean", 7) as job:
        job.advance("added", 7)
    visit(service)
    summaries = page.get_by_label("Activity").get_by_role("status")
    expect(summaries).to_have_text(["Scanned Clean · 7 added", "Scanned Broken · 130 skipped (130 damaged)"])
    button(page, "Dismiss").last.click()
    expect(summaries).to_have_count(1)


def test_files_are_hashed_where_the_browser_offers_no_digest(page, visit, album):
    sizes = [0, 55, 56, 64, 2**20 + 100]
    visit(album, "tags")
    expected = [hashlib.sha256(bytes(index % 251 for index in range(size))).hexdigest() for size in sizes]
    assert page.evaluate(DIGESTS, sizes) == expected
