"""The page with keys on, another site's front end, and the API reference."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from app.settings import Settings
from tests.support.browser import button, expect_drawn, expect_round, mark, results
from tests.support.pictures import photo
from tests.support.servers import serving

FULL, READ_ONLY = "the-full-key-of-this-test", "the-read-only-key-of-this-test"
SHOW_THUMBNAILS = """async ([api, key]) => {
  const reply = await fetch(new URL("/query?id=1", api), { headers: { authorization: `Bearer ${key}` } });
  for (const { thumbnail_url } of (await reply.json()).results) {
    document.body.append(Object.assign(new Image(), { src: new URL(thumbnail_url, api) }));
  }
}"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The origin of another site."""
    folder = tmp_path_factory.mktemp("shop")
    (folder / "index.html").write_text('<!doctype html><link rel="icon" href="data:,"><title>Shop</title>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def locked(tmp_path_factory, shop):
    settings = Settings(
        data=tmp_path_factory.mktemp("locked"), api_key=FULL, read_key=READ_ONLY, origins=[shop]
    )
    with serving(settings) as client:
        client.headers["authorization"] = f"Bearer {FULL}"
        client.add_photos(range(1, 4), tag="kept")
        client.add(photo(3), "copy.jpg")
        yield client


def unlock(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def test_the_key_is_asked_for_once_and_is_never_in_an_address(page, visit, locked):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.refusals = {401}
    visit(locked, "library?view=1&see=structure")
    unlock(page, "not-the-key")
    expect(page.get_by_role("alert")).to_contain_text("not accepted")
    unlock(page, FULL)
    expect_drawn(page.locator(".original.shown"))
    page.reload()
    expect_drawn(page.get_by_alt_text("What the feature saw"))
    button(page, "Close").click()
    expect_drawn(page.get_by_alt_text("2.jpg"))
    assert not [url for url in [*urls, page.url] if FULL in url]
    button(page, "Forget the key").click()
    expect(page.get_by_role("heading", name="needs a key")).to_be_visible()


def test_a_read_only_key_searches_and_marks_and_is_offered_nothing_else(page, visit, locked):
    page.refusals = {401}
    visit(locked, "search?id=1")
    unlock(page, READ_ONLY)
    mark(page, 0, "Good")
    expect_round(page, 1)
    expect(page.get_by_text("Read-only")).to_be_visible()
    expect(button(page, "Add").or_(button(page, "Tag"))).to_have_count(0)
    button(results(page).first, "View large").click()
    viewer = page.get_by_role("dialog")
    expect_drawn(viewer.locator(".picture img"))
    button(viewer, "Edges").click()
    expect_drawn(viewer.get_by_alt_text("What the feature saw"))
    expect(viewer.get_by_role("link", name="Original").or_(button(viewer, "Remove"))).to_have_count(0)

    page.refusals = set()
    changing = re.compile("Select|Merge|Accept|Refuse|Rename|Delete|New classifier|Scan|Turn o|Tag$")
    for route, ready in [
        ("library", page.get_by_label("Filter by tag")),
        ("duplicates", page.get_by_text("Best copy")),
        ("tags?name=kept", page.get_by_role("list", name="Suggestions")),
        ("classes", page.get_by_role("link", name="Non-building")),
        ("status", page.get_by_text("Search by meaning")),
    ]:
        visit(locked, route)
        expect(ready).to_be_visible()
        expect(page.get_by_role("button", name=changing).or_(page.get_by_role("radio"))).to_have_count(0)


def test_a_front_end_on_a_listed_origin_shows_thumbnails(page, locked, shop):
    page.goto(shop)
    page.evaluate(SHOW_THUMBNAILS, [str(locked.base_url), READ_ONLY])
    expect(page.locator("img")).to_have_count(3)
    for thumbnail in page.locator("img").all():
        expect_drawn(thumbnail)


def test_the_api_reference_draws_with_nothing_from_outside(page, locked):
    page.goto(str(locked.base_url.join("/docs")))
    expect(page.locator("[data-path='/feedback']")).to_be_visible()
