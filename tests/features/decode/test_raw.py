import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from features.decode import Region, UnsupportedImage, decode, identify, is_raw
from tests.features.decode.sample_files import difference, encode, raw, scene, tiff

SENSOR = scene(600, 400)
PREVIEW = ImageOps.invert(scene(480, 320))
"""It differs from the sensor's data, so that a test can tell which was read."""


def likeness(rgb, image):
    """Developing chooses its own exposure, so the two are only correlated."""
    return np.corrcoef(rgb.ravel(), np.ravel(image.resize(rgb.shape[1::-1])))[0, 1]


def upright(image, orientation):
    image = image.copy()
    image.getexif()[Tag.Orientation] = orientation
    return ImageOps.exif_transpose(image)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_large_preview_is_read_upright_with_the_true_size(orientation):
    picture = decode(raw(SENSOR, PREVIEW, orientation))
    assert (picture.width, picture.height) == upright(SENSOR, orientation).size
    assert difference(picture.rgb, upright(PREVIEW, orientation)) < 2
    assert picture.media_type == "image/x-adobe-dng"
    assert is_raw(picture.media_type)


def test_a_preview_that_is_upright_already_is_not_turned_again():
    picture = decode(raw(SENSOR, upright(PREVIEW, 6), 6))
    assert (picture.width, picture.height) == (400, 600)
    assert difference(picture.rgb, upright(PREVIEW, 6)) < 2


def test_a_preview_is_cut_and_reduced_but_never_enlarged():
    data = raw(SENSOR, PREVIEW)
    assert difference(decode(data, Region(0.5, 0, 0.5, 0.5)).rgb, PREVIEW.crop((240, 0, 480, 160))) < 2
    assert decode(data, side=300).rgb.shape == (200, 300, 3)
    assert decode(data, side=2048).rgb.shape == (320, 480, 3)


@pytest.mark.parametrize("preview", [None, PREVIEW.resize((160, 120))], ids=["none", "small"])
@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("side", [None, 200])
def test_without_a_large_preview_the_file_is_developed(preview, orientation, side):
    picture = decode(raw(SENSOR, preview, orientation), side=side)
    assert (picture.width, picture.height) == upright(SENSOR, orientation).size
    assert max(picture.rgb.shape) == (side or 600)
    assert likeness(picture.rgb, upright(SENSOR, orientation)) > 0.95


@pytest.mark.parametrize(
    ("make", "media_type"),
    [("NIKON CORPORATION", "image/x-nikon-nef"), ("SONY", "image/x-sony-arw"), ("Other", "image/x-dcraw")],
)
def test_the_layout_tells_raw_from_a_cameras_true_tiff(make, media_type):
    tags = [(Tag.Make, "s", 0, make), (Tag.Model, "s", 0, "D1X")]
    assert identify(raw(scene(), tags=tags, is_dng=False)).media_type == media_type
    true_tiff = decode(tiff(np.asarray(scene()), extratags=tags))
    assert true_tiff.media_type == "image/tiff"
    assert not is_raw(true_tiff.media_type)


def test_a_tiff_that_kept_the_tags_of_a_dng_is_a_tiff():
    data = encode(Image.new("RGB", (96, 64)), "TIFF", tiffinfo={Tag.DNGVersion: b"\1\4\0\0"})
    assert decode(data).media_type == "image/tiff"


@pytest.mark.parametrize(
    "data",
    [
        b"II*\0\x10\0\0\0CR\2\0" + bytes(100),
        b"\0\0\0\x18ftypcrx " + bytes(100),
        b"FUJIFILMCCD-RAW 0201" + bytes(100),
        b"IIRO\x08\0\0\0" + bytes(100),
        b"IIU\0\x18\0\0\0" + bytes(100),
        raw(SENSOR)[:2500],
        raw(SENSOR)[:100_000],
    ],
    ids=["CR2", "CR3", "RAF", "ORF", "RW2", "only a thumbnail", "cut short"],
)
def test_a_raw_file_that_cannot_be_read_is_called_raw(data):
    with pytest.raises(UnsupportedImage, match="RAW") as refusal:
        decode(data)
    assert refusal.value.format == "RAW"
