"""Time the web page against a running service: `python -m benchmarks.page URL`.

Both figures are measured inside Chromium. A mark is timed from the click to the first frame after the new
results are in the page, which includes the service's answer. Scrolling is timed by the gaps between frames.
"""

import argparse
import json
import os
from collections.abc import Sequence

import numpy as np
from playwright.sync_api import Page

from tests.support.chromium import chromium

SCROLL_PIXELS_PER_FRAME = 40
JUMPS = 10

MARK = """async (kind) => {
  const card = document.querySelector(".mark").closest("li");
  const gone = new Promise((resolve) => {
    const observer = new MutationObserver(() => card.isConnected || resolve(observer.disconnect()));
    observer.observe(card.parentNode, { childList: true });
  });
  performance.clearResourceTimings();
  const start = performance.now();
  card.querySelector(`.mark.${kind}`).click();
  await gone;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const total = performance.now() - start;
  const calls = performance.getEntriesByType("resource").filter(({ name }) => /\\/(feedback|sessions)\\?/.test(name));
  return [total, calls.reduce((sum, call) => sum + call.duration, 0)];
}"""
SCROLL = """async ([frames, pixels]) => {
  const grid = document.querySelector(".grid");
  const times = [];
  let tiles = 0;
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    if (grid.scrollTop + grid.clientHeight >= grid.scrollHeight - 1 || (pixels < 0 && !grid.scrollTop)) pixels *= -1;
    grid.scrollTop += pixels;
    tiles = Math.max(tiles, grid.querySelector("ul").childElementCount);
  }
  return [times, tiles];
}"""
JUMP = """async (fraction) => {
  const grid = document.querySelector(".grid");
  const isFull = () => [...grid.querySelectorAll("li")].every((cell) => {
    const { top, bottom } = cell.getBoundingClientRect();
    return bottom < 0 || top > innerHeight || cell.querySelector("img")?.complete;
  });
  const start = performance.now();
  grid.scrollTop = fraction * (grid.scrollHeight - grid.clientHeight);
  do await new Promise(requestAnimationFrame); while (!isFull());
  return performance.now() - start;
}"""


def spread(milliseconds: Sequence[float]) -> dict[str, float]:
    median, p95, worst = np.percentile(milliseconds, [50, 95, 100]).round(1).tolist()
    return {"median": median, "p95": p95, "max": worst}


def time_scrolling(page: Page, frames: int) -> dict[str, object]:
    times, tiles = page.evaluate(SCROLL, [frames, SCROLL_PIXELS_PER_FRAME])
    jumps = [page.evaluate(JUMP, fraction) for fraction in np.random.default_rng(0).random(JUMPS).tolist()]
    return {
        "scroll_frame_ms": spread(np.diff(times).tolist()),
        "most_tiles": tiles,
        "jump_to_full_screen_ms": spread(jumps),
    }


def time_marks(page: Page, marks: int) -> dict[str, object]:
    page.locator(".tile a").first.click()
    page.wait_for_selector(".mark")
    timings = []
    for number in range(1, marks + 1):
        page.wait_for_function("() => !document.getAnimations().length")
        timings.append(page.evaluate(MARK, "good" if number % 3 else "bad"))
        page.get_by_text(f"Round {number}", exact=True).wait_for()
    total, service = np.transpose(timings)
    return {"mark_to_redraw_ms": spread(total), "of_which_the_page_ms": spread(total - service)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="A key is read from LOOKALIKE_API_KEY.")
    parser.add_argument("url")
    parser.add_argument("--marks", type=int, default=30, help="fewer than the collection has images")
    parser.add_argument("--frames", type=int, default=600)
    arguments = parser.parse_args()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        if key := os.environ.get("LOOKALIKE_API_KEY"):
            page.add_init_script(f"localStorage.setItem('lookalike.key', {json.dumps(key)})")
        with page.expect_response("**/status") as status:
            page.goto(arguments.url)
        page.wait_for_selector(".tile img")
        figures = {"images": status.value.json()["images"], "chromium": browser.version}
        figures |= time_scrolling(page, arguments.frames) | time_marks(page, arguments.marks)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
