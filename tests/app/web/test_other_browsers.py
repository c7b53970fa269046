"""The page works in the other two engines too."""

import shutil
from pathlib import Path

import pytest

from tests.support.browser import require
from tests.support.other_browsers import firefox, webkit

SMOKE = Path(__file__).with_name("smoke.js").read_text()


@pytest.mark.parametrize(
    ("drive", "programs"),
    [(firefox, ["firefox-esr"]), (webkit, ["WebKitWebDriver", "xvfb-run"])],
    ids=["Firefox", "WebKitGTK"],
)
def test_a_walk_through_every_screen(album, tmp_path, drive, programs):
    for program in programs:
        require(shutil.which(program), f"{program} is not on the PATH, so its browser cannot be tested.")
    with drive(programs[0], tmp_path) as run:
        assert run(str(album.base_url), SMOKE) == []
