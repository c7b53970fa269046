"""What a person does on the web page, and what they see there."""

import base64
import os

import pytest
from playwright.sync_api import expect

TRANSFER = """(files) => {
  const transfer = new DataTransfer();
  for (const [name, text] of files) {
    transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
  }
  return transfer;
}"""
PASTE = "(clipboardData) => dispatchEvent(new ClipboardEvent('paste', { clipboardData }))"


def require(present, missing):
    if not present:
        pytest.fail(missing) if os.environ.get("LOOKALIKE_TEST_EVERYTHING") else pytest.skip(missing)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def results(page):
    return page.get_by_role("list", name="Results").get_by_role("listitem")


def pile(page, kind):
    return page.get_by_role("list", name=f"Marked {kind}").get_by_role("img")


def expect_results(page, ranking):
    """The page shows the API's ranking, in its order."""
    ids = [str(result["id"]) for result in ranking["results"]]
    assert ids
    shown = "[...document.querySelectorAll('.cards:not(.matched) > li')].map((item) => item.dataset.id)"
    page.wait_for_function(f"(ids) => {shown}.join() === ids.join()", arg=ids)


def expect_round(page, number):
    expect(page.locator(".weights").get_by_role("status")).to_have_text(
        f"Round {number}" if number else "Start"
    )


def expect_drawn(picture):
    expect(picture).not_to_have_js_property("naturalWidth", 0)


def mark(page, index, kind):
    """Mark a result "Good" or "Bad" with the mouse, wait for it to leave the results, and return its id."""
    card = results(page).nth(index)
    image = card.get_attribute("data-id")
    button(card, kind).click()
    expect(page.locator(f".cards:not(.matched) > [data-id='{image}']")).to_have_count(0)
    return int(image)


def address(page):
    return page.evaluate("Object.fromEntries(new URLSearchParams(location.hash.split('?')[1]))")


def confirm(page, action):
    """Answer the question that is over the page, and wait for it to go."""
    button(page.locator(".confirm"), action).click()
    expect(page.locator(".confirm")).to_have_text([])


def tiles(page):
    return page.locator(".grid .tile img")


def drag_from_disk(page, path, target):
    """Drop a real file or folder on the middle of where the target is before the drag."""
    box = target.bounding_box()
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    devtools.send("Input.dispatchDragEvent", {"type": "dragEnter", "data": data, **point})
    page.locator(".zones").wait_for()
    for step in ("dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "data": data, **point})


def swipe(page, target, start, end):
    """Move a finger over the target, between two points in fractions of its size."""
    box = target.bounding_box()
    devtools = page.context.new_cdp_session(page)
    for step in range(6):
        x, y = (a + (b - a) * step / 5 for a, b in zip(start, end, strict=True))
        point = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        kind = "touchMove" if step else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drop(page, zone, files):
    transfer = _transfer(page, files)
    page.locator("header").dispatch_event("dragenter", {"dataTransfer": transfer})
    page.get_by_role("heading", name=zone).dispatch_event("drop", {"dataTransfer": transfer})


def paste(page, files):
    page.locator("header").wait_for()
    page.evaluate(PASTE, _transfer(page, files))


def _transfer(page, files):
    return page.evaluate_handle(
        TRANSFER, [[name, base64.b64encode(data).decode()] for name, data in files.items()]
    )
