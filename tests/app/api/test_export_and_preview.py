"""The routes that give the web page an archive of some images, and a picture of a file from outside."""

import csv
import io
from zipfile import ZipFile

import pytest
from PIL import Image

from app.settings import Settings
from tests.support.pictures import encode, photo, scene, write_photos
from tests.support.servers import eventually, refusal, serving

FULL, READ_ONLY = "the-full-key-of-this-test", "the-read-only-key-of-this-test"
AS_READER = {"authorization": f"Bearer {READ_ONLY}"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Image 1 was added in place, and its file has gone."""
    root = tmp_path_factory.mktemp("export")
    folder = write_photos(root / "folder", [1])
    with serving(Settings(data=root / "data", api_key=FULL, read_key=READ_ONLY), folder) as client:
        client.headers["authorization"] = f"Bearer {FULL}"
        eventually(client.total)
        (folder / "1.jpg").unlink()
        yield client


def test_an_archive_holds_each_original_under_a_safe_name_and_a_row_for_every_image(service):
    ids = [
        service.add(photo(seed), name, tag="kept") for seed, name in [(2, "a.jpg"), (3, "A.jpg"), (4, "../b")]
    ]
    with ZipFile(
        io.BytesIO(service.post("/images/export", json={"ids": [1, *ids, ids[0]]}).content)
    ) as archive:
        rows = list(csv.DictReader(io.StringIO(archive.read("images.csv").decode())))
        assert [row["file"] for row in rows] == ["", "a.jpg", f"A-{ids[1]}.jpg", "b.jpg"]
        assert [archive.read(row["file"]) for row in rows[1:]] == [photo(2), photo(3), photo(4)]
        assert [row["tags"] for row in rows] == ["", "kept", "kept", "kept"]
    assert refusal(service.post("/images/export", json={"ids": [1]}, headers=AS_READER))[0] == 403
    assert refusal(service.post("/images/export", json={"ids": [999]}))[0] == 404


def test_a_picture_from_outside_is_drawn_upright_and_is_not_stored(service):
    exif = Image.Exif()
    exif[0x0112] = 6
    before = service.total()
    reply = service.post("/preview", content=encode(scene(5), "WEBP", exif=exif), headers=AS_READER)
    preview = Image.open(io.BytesIO(reply.content))
    assert (preview.format, preview.size, service.total()) == ("JPEG", (128, 192), before)
    assert refusal(service.post("/preview", content=b"words"))[0] == 415
