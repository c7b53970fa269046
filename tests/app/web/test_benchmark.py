import json
import subprocess
import sys
from pathlib import Path


def test_the_benchmark_drives_the_page(browser, album):
    command = [sys.executable, "-m", "benchmarks.page", str(album.base_url), "--marks=3", "--frames=5"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[3], timeout=240)
    figures = json.loads(output)
    assert (figures["images"], figures["most_tiles"]) == (25, 25)
    assert (
        figures["mark_to_redraw_ms"].keys() == figures["scroll_frame_ms"].keys() == {"median", "p95", "max"}
    )
