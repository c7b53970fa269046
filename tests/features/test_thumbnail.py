import io

import numpy as np
from PIL import Image
from skimage import data

from features.decode import decode
from features.frame import Frame
from features.thumbnail import png, preview, thumbnail
from tests.features.decode.sample_files import difference, encode, scene


def test_a_thumbnail_is_the_small_working_image():
    frame = Frame(data.astronaut()[:340])
    file = thumbnail(frame)
    assert len(file) < 25_000
    assert difference(Image.open(io.BytesIO(file)), frame.rgb) < 6


def test_a_thumbnail_has_no_metadata():
    exif = Image.Exif()
    exif[271] = "secret camera"
    source = encode(scene(), "JPEG", exif=exif, comment="secret comment", xmp=b"secret place")
    assert b"secret" not in thumbnail(Frame(decode(source).rgb))


def test_a_tiny_picture_is_not_enlarged():
    assert Image.open(io.BytesIO(thumbnail(Frame(np.asarray(scene(20, 10)))))).size == (20, 10)


def test_png_is_lossless():
    assert np.array_equal(Image.open(io.BytesIO(png(np.asarray(scene())))), scene())


def test_a_preview_keeps_the_size_and_more_detail_than_a_thumbnail():
    rgb = data.astronaut()[:384, :384]
    file = Image.open(io.BytesIO(preview(rgb)))
    assert file.format == "JPEG"
    assert [name for name, _ in file.applist] == ["APP0"]
    assert difference(file, rgb) < difference(Image.open(io.BytesIO(thumbnail(Frame(rgb)))), rgb)
