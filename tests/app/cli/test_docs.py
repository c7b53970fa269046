"""The docs' examples run as printed, and the reference pages leave nothing out."""

import json
import os
import re
import shutil
import tomllib

import pytest
import skimage.data
from PIL import Image, ImageOps

from app.cli.main import cli
from app.errors import Problem
from app.settings import Settings
from tests.support.manual import BLOCK, ROOT, Reader, page, stable
from tests.support.pictures import scene, write_photos
from tests.support.servers import serving


@pytest.fixture
def reader(sqlite_settings, tmp_path):
    if missing := [program for program in ("bash", "curl", "jq") if not shutil.which(program)]:
        give_up = pytest.fail if os.environ.get("LOOKALIKE_TEST_EVERYTHING") else pytest.skip
        give_up(f"The docs' commands need {missing}.")
    (tmp_path / "home").mkdir()
    with serving(sqlite_settings) as service:
        yield Reader(tmp_path / "home", service, sqlite_settings.data)


def sample(name):
    return Image.fromarray(getattr(skimage.data, name)())


def save(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(folder / name, quality=90)


def test_a_comparison_overlooks_only_what_varies():
    shown = stable('{"id": 2, "distance": 0.5, "session_id": "a"}')
    assert shown == stable('{"id":2,"distance":0.61,"session_id":"b"}')
    assert shown != stable('{"id": 3, "distance": 0.5, "session_id": "a"}')
    assert shown != stable('{"id": 2, "distance": 0.5, "session_id": null}')
    assert shown != stable('{"id": 2, "session_id": "a"}')
    assert stable("2 added  0.51") == stable("2 added 0.7") != stable("3 added 0.7")


def test_the_readme_reaches_a_first_feedback_round(reader):
    write_photos(reader.folder / "photos", range(5))
    [script] = [content for _, _, content in BLOCK.findall(page("README.md")) if "curl" in content]
    output = reader.run(script)
    ranking = json.loads(output[output.rindex('{"results"') :])
    assert (ranking["round"], len(ranking["results"])) == (1, 3)


def test_the_tutorial_and_the_api_reference(reader):
    reader.follow(page("docs/tutorial.md"))
    reader.follow(page("docs/filters.md", "Facets"))
    reader.follow(page("docs/api.md"))
    reader.follow(page("docs/own-features.md", "Supply vectors through the API"))
    reader.follow(page("docs/semantic.md", "Choose a model while serving"))


def test_the_shop(reader):
    red = ["boot-front", "boot-side", "clog-front", "clog-side", "sandal-front"]
    looks = dict.fromkeys(red, ("red", "discs"))
    looks |= {"tote-front": ("green", "bars"), "cap-front": ("blue", "bars")}
    photos = {
        f"photos/{name}.jpg": scene(seed, *look, size=(480, 320))
        for seed, (name, look) in enumerate(looks.items())
    }
    snap = photos["photos/clog-side.jpg"].rotate(8, Image.Resampling.BICUBIC).crop((40, 30, 440, 290))
    save(reader.folder, photos | {"snap.jpg": snap})
    reader.follow(page("docs/recipes.md", "A shop"))
    reader.follow(page("docs/feeds.md", "Exports"))


def test_tracing_reuses(reader):
    blog = Image.new("RGB", (900, 500), "white")
    blog.paste(sample("cat"), (400, 100))
    banner = ImageOps.mirror(sample("rocket").crop((0, 120, 640, 400)))
    save(reader.folder / "archive", {f"{name}.jpg": sample(name) for name in ("cat", "coffee", "rocket")})
    save(reader.folder / "found", {"banner.jpg": banner, "blog.png": blog, "other.jpg": sample("astronaut")})
    reader.follow(page("docs/recipes.md", "Tracing reuses"))


def test_cleaning_a_folder(reader):
    cat, photos = sample("cat"), reader.folder / "photos"
    save(photos, {"2019/cat.jpg": cat, "2019/coffee.jpg": sample("coffee"), "sent/cat.jpg": cat.reduce(2)})
    reader.follow(page("docs/recipes.md", "Cleaning a folder"))
    assert sorted(path.parent.name for path in photos.rglob("*.jpg")) == ["2019", "2019"]
    assert reader.service.total() == 2


def test_leaks_between_two_data_sets(reader):
    left, right, _ = skimage.data.stereo_motorcycle()
    train = {"cat.jpg": sample("cat"), "coffee.jpg": sample("coffee"), "bike.jpg": Image.fromarray(left)}
    test = {"1.jpg": ImageOps.mirror(sample("cat")), "2.jpg": Image.fromarray(right)}
    save(reader.folder / "train", train)
    save(reader.folder / "test", test | {"3.jpg": sample("rocket")})
    reader.follow(page("docs/recipes.md", "Leaks between two data sets"))


def test_the_comparison_of_features(reader):
    write_photos(reader.folder / "labelled/red", range(12), "red", "discs")
    write_photos(reader.folder / "labelled/blue", range(12, 24), "blue", "bars")
    reader.follow(page("docs/recipes.md", "A comparison of features"))
    assert "water_filling" in (reader.folder / "figures.txt").read_text()
    assert "<svg" in (reader.folder / "report.html").read_text()


def test_every_setting_command_and_error_is_listed():
    settings = set(re.findall(r"^\| `LOOKALIKE_(\w+)`", page("docs/cli.md"), re.MULTILINE))
    assert settings == {name.upper() for name in Settings.model_fields}
    commands = set(re.findall(r"^\| `([a-z]+)", page("docs/cli.md", "Commands"), re.MULTILINE))
    assert commands == {command.callback.__name__ for command in cli.registered_commands}
    assert all(f"`{problem.type}`" in page("docs/api.md") for problem in Problem.__subclasses__())


def requests_shown():
    """The method and the path of every call of curl in the docs."""
    manual = "".join(path.read_text() for path in ROOT.glob("docs/*.md")).replace("\\\n", "")
    for call in re.findall(r"curl .*localhost:8000.*", manual):
        stated = re.search(r"-X (\w+)", call)
        has_body = re.search(r" (-F|-d|--json|--data-binary) ", call) and not re.search(r" -s?G ", call)
        method = stated[1] if stated else "POST" if has_body else "GET"
        yield method + " " + re.search(r"localhost:8000([\w/$]*)", call)[1]


def test_every_route_is_listed_and_has_an_example(sqlite_settings):
    with serving(sqlite_settings) as service:
        paths = service.call("GET", "/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path, operations in paths.items() for method in operations}
    assert routes == set(re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) /[^`?]*)", page("docs/api.md")))
    shown = set(requests_shown())
    for route in routes:
        pattern = re.sub(r"{\w+}", "[^/]+", route)
        assert any(re.fullmatch(pattern, request) for request in shown), route


def test_every_dependency_has_its_licence_listed():
    project = tomllib.loads(page("pyproject.toml"))["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["cluster"]
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    assert names <= set(re.findall(r"[\w-]+", page("docs/licences.md").lower()))


def test_links_between_pages_lead_somewhere():
    for source in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text()):
            path = source.parent / target if target else source
            assert path.exists(), (source.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, (
                    source.name,
                    anchor,
                )
