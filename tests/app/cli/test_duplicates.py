import errno
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.services.images import spares
from tests.support.copies import jpeg, scaled
from tests.support.pictures import scene
from tests.support.servers import flags, serving


@pytest.fixture
def run(sqlite_settings):
    def run(*arguments, exit_code=0):
        done = CliRunner().invoke(
            cli, [*map(str, arguments), *flags(sqlite_settings)], catch_exceptions=False
        )
        assert done.exit_code == exit_code, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run


@pytest.fixture
def photos(tmp_path, run):
    """Four pictures that are added in place, each as a large file and a small one."""
    folder = tmp_path / "photos"
    for size, factor in (("large", 1), ("small", 0.7)):
        (folder / size).mkdir(parents=True)
        for seed in range(4):
            (folder / size / f"{seed}.jpg").write_bytes(jpeg(scaled(scene(seed), factor)))
    run("add", folder, "--in-place")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_listing_shows_what_to_keep_and_what_is_missing(photos, run):
    (photos / "large/0.jpg").unlink()
    run("add", photos, "--in-place")
    missing, kept = (
        next(line for line in run("duplicates").splitlines() if f"{size}/0.jpg" in line)
        for size in ("large", "small")
    )
    assert missing.split()[::2][:2] == ["spare", "192×128"]
    assert missing.endswith(f"kB  {photos}/large/0.jpg (missing)")
    assert kept.startswith("keep")
    [group] = run("duplicates", "--contains", "1.jpg", "--json")["groups"]
    assert sorted(group["names"]) == ["large/1.jpg", "small/1.jpg"]
    assert group["spare_bytes"] == (photos / "small/1.jpg").stat().st_size


@pytest.mark.parametrize("other_drive", [False, True])
def test_spares_are_moved_under_their_own_paths(photos, run, tmp_path, monkeypatch, other_drive):
    before, aside = contents(photos), tmp_path / "aside"
    planned = run("duplicates", "--move-to", aside, "--dry-run", "--json")
    assert (contents(photos), aside.exists(), run("duplicates", "--json")["total"]) == (before, False, 4)

    if other_drive:
        rename = Path.replace

        def replace(source, destination):
            if aside in Path(destination).parents:
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            return rename(source, destination)

        monkeypatch.setattr(spares.Path, "replace", replace)
    assert run("duplicates", "--move-to", aside, "--json") == planned | {"dry_run": False}
    small = {path: data for path, data in before.items() if path.parent.name == "small"}
    assert contents(aside) == {aside / path.relative_to("/"): data for path, data in small.items()}
    assert contents(photos).keys() == before.keys() - small.keys()
    assert run("duplicates", "--json")["total"] == 0


def test_a_group_in_any_doubt_is_named_and_left_alone(photos, run, tmp_path, sqlite_settings):
    aside = tmp_path / "aside"
    with serving(sqlite_settings) as service:
        for rating, image in enumerate(service.call("GET", "/images?contains=0.jpg")["images"]):
            service.call("PATCH", f"/images/{image['id']}", json={"metadata": {"rating": rating}})
    (photos / "large/1.jpg").write_bytes(jpeg(scene(8)))
    (photos / "small/2.jpg").write_bytes(jpeg(scene(9)))
    taken = aside / photos.relative_to("/") / "small/3.jpg"
    taken.parent.mkdir(parents=True)
    taken.write_text("mine")
    before = contents(photos), contents(aside)

    report = run("duplicates", "--move-to", aside, "--json", exit_code=3)
    reasons = " ".join(group["reason"] for group in report["skipped"])
    for reason in (
        "conflict in rating",
        "absent or has changed",
        "2.jpg has changed",
        "3.jpg exists already",
    ):
        assert reason in reasons
    assert (contents(photos), contents(aside), report["merged"]) == (*before, [])


def test_the_target_of_a_kept_link_stays_where_it_is(photos, run, tmp_path):
    (photos / "twin.jpg").write_bytes((photos / "large/0.jpg").read_bytes())
    run("add", photos, "--in-place")
    (photos / "large/0.jpg").unlink()
    (photos / "large/0.jpg").symlink_to(photos / "twin.jpg")
    run("duplicates", "--move-to", tmp_path / "aside", exit_code=3)
    assert (photos / "large/0.jpg").is_file()


def test_a_merged_file_that_stays_in_its_folder_is_not_added_again(photos, run, sqlite_settings):
    before = contents(photos)
    with serving(sqlite_settings) as service:
        for group in service.call("GET", "/duplicates")["groups"]:
            remove = [id for id in group["ids"] if id != group["keep"]]
            service.call("POST", "/images/merge", json={"keep": group["keep"], "remove": remove})
        run("add", photos, "--in-place")
        assert (service.total(), contents(photos)) == (4, before)
