import json
import os
import pty
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest

from app.services.ingest.folders import remember
from tests.support.pictures import photo, write_photos
from tests.support.servers import COMMAND, ServerProcess, eventually, flags, lookalike, opened, serving

HOSTILE = "[bold]x\x1b[2J.jpg"


@pytest.fixture
def photos(tmp_path):
    folder = write_photos(tmp_path / "photos", range(4))
    (folder / HOSTILE).write_bytes(photo(0))
    return folder


def test_commands_work_beside_the_running_service(settings, photos, tmp_path):
    def run(*arguments):
        return lookalike(*arguments, *flags(settings)).stdout

    with serving(settings) as service:
        assert run("add", photos, "--tag", "t").startswith("5 added, 0 known")
        named = {image["name"]: image["id"] for image in service.call("GET", "/images?tag=t")["images"]}
        found = json.loads(run("search", named["0.jpg"], "--json", "-k", 3))
        assert [result["id"] for result in found["results"]] == service.nearest(id=named["0.jpg"], k=3)

        for shown in (run("search", photos / "0.jpg"), run("duplicates")):
            assert r"[bold]x\x1b[2J.jpg" in shown
            assert "\x1b" not in shown

        run("export", tmp_path / "all.npz")
        with np.load(tmp_path / "all.npz") as file:
            assert dict(zip(file["names"], file["ids"], strict=True)) == named
            served = service.call("GET", f"/images/{file['ids'][2]}/features")["features"]
            np.testing.assert_allclose(file["gabor"][2], served["gabor"]["vector"], rtol=1e-6)


def test_backup_restore_and_verify(sqlite_settings, photos, tmp_path):
    lookalike("add", photos, "--in-place", *flags(sqlite_settings))
    assert (
        "5 in-place images are left out"
        in lookalike("backup", tmp_path / "b.zip", *flags(sqlite_settings)).stdout
    )
    assert (
        lookalike("restore", tmp_path / "b.zip", "--data", tmp_path / "new").stdout == "Restored 5 images.\n"
    )
    assert lookalike("verify", "--data", tmp_path / "new").stdout == "All is well.\n"
    (photos / "1.jpg").unlink()
    checked = lookalike("verify", "--json", "--data", tmp_path / "new", check=False)
    assert (checked.returncode, [each["kind"] for each in json.loads(checked.stdout)["findings"]]) == (
        3,
        ["absent original"],
    )


def test_skipped_files_have_reasons_and_only_trouble_changes_the_exit_code(sqlite_settings, photos):
    (photos / "notes.txt").write_text("notes")
    assert "1 skipped (1 not an image)" in lookalike("add", photos, *flags(sqlite_settings)).stdout
    (photos / "half.jpg").write_bytes(photo(7)[:900])
    done = lookalike("add", photos, "--json", *flags(sqlite_settings), check=False)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["known"], summary["skipped"]) == (3, 5, 2)
    assert [failure["name"] for failure in summary["failures"]] == ["half.jpg"]


def test_dry_runs_change_nothing_and_removed_images_stay_out(sqlite_settings, photos):
    def run(*arguments):
        return json.loads(lookalike(*arguments, "--json", "--data", sqlite_settings.data).stdout)

    assert run("add", photos, "--in-place", "--dry-run", "--exclude", "3.*")["added"] == 4
    assert not sqlite_settings.data.exists()
    run("add", photos, "--in-place", "--tag", "t")
    assert run("remove", "--tag", "t", "--dry-run")["removed"] == 5
    assert run("remove", 1, 2, 3, 4, 5, "--contains", "1.JPG")["removed"] == 1
    summary = run("add", photos, "--in-place")
    assert (summary["known"], summary["removed"], (photos / "1.jpg").exists()) == (4, 1, True)


def test_serve_keeps_a_folders_exclusions_and_starts_while_its_drive_is_away(
    sqlite_settings, photos, tmp_path
):
    with opened(sqlite_settings) as (collection, _):
        remember(collection, [bytes(photos)], ["1.*"], in_place=True)
    photos.rename(tmp_path / "away")
    with ServerProcess(sqlite_settings, photos, "--exclude", "2.*") as server:
        (tmp_path / "away").rename(photos)
        eventually(lambda: server.client.total() >= 3)
        folder = server.client.call("POST", "/folders/1/scan")
        assert (folder["exclude"], folder["counts"]["images"]) == (["1.*", "2.*"], 3)


def test_add_shows_progress_and_resumes_after_ctrl_c(sqlite_settings, tmp_path):
    photos = write_photos(tmp_path / "photos", range(300))
    screen, terminal = pty.openpty()
    command, env = (
        [COMMAND, "add", photos, *flags(sqlite_settings)],
        os.environ | {"TERM": "xterm", "COLUMNS": "100"},
    )
    with subprocess.Popen(
        command, stderr=terminal, env=env, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as adding:
        eventually(
            lambda: (
                b"Adding photos" in os.read(screen, 2**16) and any(sqlite_settings.data.glob("files/*/??/*"))
            )
        )
        adding.send_signal(signal.SIGINT)
    os.close(screen)
    os.close(terminal)
    assert adding.returncode == 130

    summary = json.loads(lookalike("add", photos, "--json", *flags(sqlite_settings)).stdout)
    assert summary["added"] + summary["known"] == 300
    assert min(summary["added"], summary["known"]) > 0


def test_mistakes_get_one_line_and_an_exit_code(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for arguments, code, cause in [
            (["search", "1"], 1, "holds no collection"),
            (["search", "absent.jpg"], 1, "cannot be read"),
            (["search", "1", "--weights", "gabor:x"], 2, "weights.gabor"),
            (["serve", "--port", busy.getsockname()[1]], 1, "--port"),
            (["serve", tmp_path / "absent"], 1, "is not a folder"),
            (["serve", "--workers", "0"], 2, "workers"),
        ]:
            done = lookalike(*arguments, "--data", tmp_path / "data", check=False)
            assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (code, 1, True), (
                done.stderr
            )
    assert not (tmp_path / "data").exists()


def test_help_imports_nothing_heavy():
    program = (
        "import sys, app.cli.main; print(sorted({'numpy', 'pydantic', 'sqlalchemy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
