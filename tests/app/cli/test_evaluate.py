"""`lookalike evaluate`, on drawn images."""

import json
import os
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from typer import Typer
from typer.testing import CliRunner

from app.cli import evaluate as command
from app.errors import Invalid
from app.evaluation import simulation
from app.evaluation.bench import Bench
from app.evaluation.labelled import Labelled
from features.descriptor import Descriptor

CLASSES = {
    "<img src=x>": (200, 30, 30),
    "[bold]green": (30, 200, 30),
    os.fsdecode(b"blue\xff"): (30, 30, 200),
}
SHOWN = ["<img src=x>", "[bold]green", "blue\ufffd"]
EACH = 8


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("labelled"), np.random.default_rng(0)
    for name, colour in CLASSES.items():
        (root / name).mkdir()
        for number in range(EACH):
            pixels = np.uint8(colour + random.integers(-30, 30, (24, 32, 3)))
            Image.fromarray(pixels).save(root / name / f'"><script>{number}.png')
    (root / "[bold]green" / "notes.txt").write_text("not an image")
    (root / "[bold]green" / ".DS_Store").write_text("hidden, so not even counted")
    (root / "alone").mkdir()
    Image.new("RGB", (9, 9)).save(root / "alone" / "only.png")
    return root


def evaluate(*arguments):
    cli = Typer()
    cli.command()(command.evaluate)
    result = CliRunner().invoke(cli, ["--copies", "1", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_separate_classes_score_perfectly_and_no_collection_is_made(folder, tmp_path):
    result = json.loads(
        evaluate(folder, "--json", "--weights", "color_histogram:9,gabor:1", "--data", tmp_path)
    )
    assert (result["images"], result["skipped"], result["classes"]) == (3 * EACH, 2, SHOWN)
    assert result["weights"] == pytest.approx({"color_histogram": 0.9, "gabor": 0.1})
    assert list(result["retrieval"]) == ["mix", "color_histogram", "gabor"]
    colour = result["retrieval"]["color_histogram"]["overall"]
    assert (colour["hits"]["10"], colour["mean_average_precision"]) == (EACH - 1, 1)
    assert result["retrieval"]["gabor"]["overall"]["mean_average_precision"] < 1
    assert result["feedback"].keys() == {
        "default",
        "mars",
        "opl",
        "average_vector",
        "best_score",
        "no feedback",
    }
    assert all(sum(each["newly_found"]) == EACH - 1 for each in result["feedback"].values())
    assert result["classification"]["default"]["confusion"] == (EACH / 2 * np.eye(3)).tolist()
    assert "nearest on gabor (paper)" in result["classification"]
    assert (result["copies"]["originals"], result["copies"]["stored"]) == (1, 3 * EACH - 1)
    assert not list(tmp_path.iterdir())


def test_names_stay_text_in_the_tables_and_in_a_report_that_needs_no_other_file(folder, tmp_path):
    printed = evaluate(folder, "--features", "color_moments", "--report", tmp_path / "report.html")
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed((tmp_path / "report.html").read_text())
    assert all(name in printed and name in texts for name in SHOWN)
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert {attributes["src"][:15] for tag, attributes in tags if tag == "img"} == {"data:image/jpeg"}
    assert sum(tag == "polyline" for tag, _ in tags) == 2 + 6 + 6


def test_mistakes_are_named_before_any_work(folder, tmp_path):
    with pytest.raises(Invalid, match="one subfolder for each class"):
        evaluate(tmp_path)
    with pytest.raises(Invalid, match="No feature 'smell'"):
        evaluate(folder, "--features", "smell")
    with pytest.raises(Invalid, match="no folder"):
        evaluate(folder, "--report", tmp_path / "missing" / "report.html")


def bench_of(points, labels):
    descriptor = Descriptor(
        name="semantic", version="drawn", label="", size=2, components=("x", "y"), extract=None
    )
    return Bench(
        Labelled([], [], np.array(labels), ["a", "b"], {"semantic": np.float32(points)}, 0), [descriptor]
    )


@pytest.fixture
def stripes():
    """Two long classes side by side, so that nearness alone mixes them up."""
    random, labels = np.random.default_rng(0), np.arange(300) % 2
    return bench_of(np.c_[random.uniform(-1, 1, 300), 0.1 * labels + random.normal(0, 0.01, 300)], labels)


def test_feedback_finds_more_than_paging_on(stripes):
    searches = [simulation.by_example(stripes, query) for query in range(4)]
    plain, learned = (
        simulation.measure_feedback(stripes, simulation.RULES[name], searches)
        for name in ("no feedback", "default")
    )
    assert learned.newly_found[0] == plain.newly_found[0]
    assert learned.found_after_feedback > plain.found_after_feedback + 10


def test_a_search_by_words_has_no_query_image_to_leave_out():
    bench = bench_of([[0, 0], [0, 1], [5, 5]], [0, 0, 1])
    found = simulation.measure_feedback(
        bench, simulation.RULES["default"], [simulation.by_words(bench, np.zeros(2), 0)]
    )
    assert found.newly_found.tolist() == [2, 0, 0, 0, 0]
    assert found.top_20.tolist() == [2] * 5


def test_the_peer_rules_order_images_as_published():
    bench = bench_of([[x, 0] for x in (0, 4, -3, 1, 3, 9)], [0] * 6)
    marks = simulation.by_example(bench, 0), np.array([1]), np.array([False])
    assert simulation.average_vector(bench, *marks).tolist() == [2, 0, 3, 4, 1, 5]
    assert simulation.best_score(bench, *marks).tolist() == [0, 3, 2, 5, 4, 1]
