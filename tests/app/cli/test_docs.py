"""The docs' commands run as printed, and the reference pages leave nothing out."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from app.cli.main import cli
from app.errors import Problem
from app.settings import Settings
from tests.support.pictures import photo, write_photos
from tests.support.servers import COMMAND, ids, serving

ROOT = Path(__file__).parents[3]


def page(name):
    return (ROOT / name).read_text()


def shell_blocks(name, heading):
    section = page(name).partition(heading)[2].partition("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


@pytest.fixture
def run(sqlite_settings, tmp_path):
    """Runs shell text in a scratch folder, against a fresh service, which is `run.service`."""
    if missing := [program for program in ("bash", "curl", "jq") if not shutil.which(program)]:
        (pytest.fail if os.environ.get("LOOKALIKE_TEST_EVERYTHING") else pytest.skip)(
            f"The docs' commands need {missing}."
        )

    def run(script):
        path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {
            "LOOKALIKE_DATA": str(sqlite_settings.data),
            "PATH": path,
            "no_proxy": "localhost",
        }
        script = script.replace("localhost:8000", f"localhost:{run.service.base_url.port}")
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    with serving(sqlite_settings) as run.service:
        yield run


def last_json(output):
    return json.loads(output[output.rindex('{"results"') :])


def test_the_readme_reaches_a_first_feedback_round(run, tmp_path):
    write_photos(tmp_path / "photos", range(5))
    [script] = [block for block in shell_blocks("README.md", "# Lookalike") if "curl" in block]
    ranking = last_json(run(script))
    assert (ranking["round"], len(ranking["results"])) == (1, 3)


def test_the_shop(run, tmp_path):
    (tmp_path / "products").mkdir()
    for n in range(1, 5):
        (tmp_path / f"products/boot-{n}.jpg").write_bytes(photo(n))
    (tmp_path / "retake.jpg").write_bytes(photo(9))
    ranking = last_json(run("".join(shell_blocks("docs/recipes.md", "## A shop"))))
    assert [result["key"] for result in ranking["results"]] == ["boot-2"]
    assert (run.service.total(), run.service.get("/images/1/file").content) == (4, photo(9))


def test_the_archive(run, tmp_path):
    write_photos(tmp_path / "archive", range(8))
    (tmp_path / "retouched.jpg").write_bytes(photo(9))
    output = run("".join(shell_blocks("docs/recipes.md", "## An archive")))
    assert "0 added, 6 known, 1 updated, 1 moved" in output
    assert "8 missing" in run("rm archive/*; lookalike add archive --in-place")
    assert sorted(ids(run.service.query(id=8, tag="boats"))) == [1, 2, 3]


def test_the_comparison_of_features(run, tmp_path):
    write_photos(tmp_path / "labelled/red", range(12), "red", "discs")
    write_photos(tmp_path / "labelled/blue", range(12, 24), "blue", "bars")
    output = run("".join(shell_blocks("docs/recipes.md", "## A comparison")))
    assert "water_filling" in output
    assert output.endswith("blue -> blue blue blue blue blue\n")
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_every_setting_command_route_and_error_is_documented(sqlite_settings):
    manual = "".join(path.read_text() for path in ROOT.glob("docs/*.md"))
    documented = set(re.findall(r"^\| `LOOKALIKE_(\w+)`", page("docs/settings.md"), re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}
    assert all(
        re.search(f"`(lookalike )?{command.callback.__name__}", manual) for command in cli.registered_commands
    )
    assert all(f"`{problem.type}`" in page("docs/api.md") for problem in Problem.__subclasses__())
    with serving(sqlite_settings) as service:
        paths = service.call("GET", "/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path, operations in paths.items() for method in operations}
    assert routes <= set(re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) /[^`?]*)", manual))


def test_links_between_pages_lead_somewhere():
    for source in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text()):
            path = source.parent / target if target else source
            assert path.exists(), (source.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}, (
                    source.name,
                    anchor,
                )
