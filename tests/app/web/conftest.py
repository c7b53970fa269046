import re
import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from app.settings import Settings
from tests.support.browser import require
from tests.support.bulk import add_blends
from tests.support.chromium import chromium
from tests.support.pictures import encode, photo, scene
from tests.support.servers import serving

PATIENCE_MS = 60_000  # only a failing test waits this long


@pytest.fixture(scope="package")  # Playwright's event loop must be gone before other tests start theirs
def browser():
    require(shutil.which("chromium"), "Chromium is not on the PATH, so the web page cannot be tested.")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def window(browser):
    """Tests share it, since a new window costs more than most tests do."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    context.new_page()  # This keeps the window open between tests.
    return context


@pytest.fixture
def page(window):
    """A page that fails its test on a console error, or on a request to another host.

    Chromium logs every refused request as an error. A test adds the statuses that it expects to `page.refusals`.
    """
    page, faults = window.new_page(), []
    page.refusals = set()

    def logged(message):
        refusal = re.match(r"Failed to load resource: (?:.*status of (\d+)|net::(\w+))", message.text)
        if message.type == "error" and not (refusal and (refusal[2] or int(refusal[1])) in page.refusals):
            faults.append(message.text)

    def requested(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
            faults.append(f"A request left for {request.url}")

    page.on("console", logged)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", requested)
    yield page
    seen = list(faults)
    if page.url.startswith("http"):
        page.evaluate("localStorage.clear()")
    page.close()
    window.set_offline(False)
    assert not seen


@pytest.fixture
def service(sqlite_settings, page):
    with serving(sqlite_settings) as client:
        yield client
        page.goto("about:blank")  # or it would go on polling a service that has stopped


@pytest.fixture(scope="package")
def album(tmp_path_factory):
    """Ids 1-8 are red, 9-16 green and 17-24 blue, each tagged so. 25 is a smaller copy of 1.

    Tests share it, so they leave its images and these tags as they are.
    """
    with serving(Settings(data=tmp_path_factory.mktemp("album"))) as client:
        for start, color in ((1, "red"), (9, "green"), (17, "blue")):
            client.add_photos(range(start, start + 8), color, tag=color)
        client.add(encode(scene(1, "red").resize((168, 112)), "JPEG", quality=90), "copy.jpg")
        yield client


@pytest.fixture(scope="package")
def crowd(tmp_path_factory):
    """3,000 images, whose originals are absent."""
    with serving(Settings(data=tmp_path_factory.mktemp("crowd"))) as client:
        add_blends(client, photo(1), photo(2), np.linspace(0, 1, 3000))
        yield client


@pytest.fixture
def visit(page):
    def visit(client, route=""):
        page.goto(f"{str(client.base_url).rstrip('/')}/#/{route}")

    return visit
