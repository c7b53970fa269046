import json

import numpy as np
import pytest
from PIL import Image
from skimage import data
from typer import Typer
from typer.testing import CliRunner

from app.cli import evaluate as command
from app.errors import Invalid
from app.evaluation.edits import EDITS, is_placed
from retrieval.matching import geometry
from retrieval.matching.match import Match


def evaluate(*arguments):
    cli = Typer()
    cli.command()(command.evaluate)
    return CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_says_where_the_picture_went(name):
    dark = np.full((200, 300, 3), 90, np.uint8)
    lit = dark.copy()
    lit[105:115, 130:140] = 250
    plain, copy = (EDITS[name](picture, dark, np.random.default_rng(1)) for picture in (dark, lit))
    rows, columns = np.nonzero(np.abs(copy.rgb[..., 0].astype(int) - plain.rgb[..., 0]) > 40)
    seen = (np.array([columns.mean(), rows.mean()]) + 0.5) / copy.rgb.shape[1::-1]
    assert geometry.moved(np.array([[0.45, 0.55]]), copy.transform)[0] == pytest.approx(seen, abs=0.01)

    whole, back = geometry.rectangle(np.ones(2)), geometry.inverse(copy.transform)
    assert is_placed(Match(1, 1, back, whole, whole), copy.transform)
    assert not is_placed(Match(1, 1, geometry.scaling(1, 1, (0.1, 0)) @ back, whole, whole), copy.transform)


def test_copies_of_photos_are_found_and_those_of_blank_pictures_are_not(tmp_path):
    for folder in ("photos", "blanks"):
        (tmp_path / folder).mkdir()
    with pytest.raises(Invalid, match="fewer than two"):
        evaluate(tmp_path / "photos", "--only-copies")
    for name in ("astronaut", "coffee", "chelsea"):
        Image.fromarray(getattr(data, name)()).save(tmp_path / "photos" / f"{name}.jpg")
        Image.new("RGB", (60, 40), "grey").save(tmp_path / "blanks" / f"{name}.png")
    (tmp_path / "photos" / "notes.txt").write_text("not a picture")

    result = json.loads(evaluate(tmp_path / "photos", "--only-copies", "--copies", 1, "--json"))["copies"]
    assert (result["originals"], result["stored"], result["recall"]) == (1, 2, 1)
    assert result["by_edit"] == {name: {"recall": 1, "others": 0} for name in EDITS}
    printed = evaluate(tmp_path / "blanks", "--only-copies", "--copies", 1)
    assert printed.splitlines()[-1].split() == ["all", "0.000", "0"]
