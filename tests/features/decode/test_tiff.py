import numpy as np
import pytest
from PIL import Image

from features.decode import DamagedImage, decode
from tests.features.decode.sample_files import difference, encode, scene, tiff

DEPTHS = [("u1", 255), ("u2", 65535), ("u2", 4095), ("f2", 1), ("f4", 1)]
LAYOUTS = [{}, {"byteorder": ">"}, {"compression": "zlib"}, {"tile": (16, 80)}, {"rowsperstrip": 7}]


def samples(image, dtype, white):
    return (np.asarray(image) * (white / 255)).astype(dtype)


def planar(samples, **options):
    return tiff(samples.transpose(2, 0, 1), planarconfig="separate", **options)


@pytest.mark.parametrize("depth", DEPTHS, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_planes_show_the_picture(depth, layout):
    data = planar(samples(scene(), *depth), photometric="rgb", **layout)
    assert difference(decode(data).rgb, scene()) < 1


@pytest.mark.parametrize("depth", DEPTHS, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_white_is_zero_is_no_negative(depth, layout):
    grey = scene().convert("L")
    data = tiff(samples(255 - np.asarray(grey), *depth), photometric="miniswhite", **layout)
    assert difference(decode(data).rgb, grey.convert("RGB")) < 1


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "unassalpha"), ("RGBa", "assocalpha")])
def test_a_plane_of_alpha(mode, kind):
    image = scene()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    stored = np.dstack(image.convert(mode).split())
    data = planar(samples(stored, "u2", 65535), photometric="rgb", extrasamples=[kind])
    assert difference(decode(data).rgb, decode(encode(image)).rgb) < 1


def test_planes_of_ink():
    data = planar(samples(scene().convert("CMYK"), "u2", 65535), photometric="separated")
    assert difference(decode(data).rgb, scene()) < 1


def test_floats_of_colour_are_read_and_turned_upright():
    stored = np.rot90(samples(scene(), "f4", 1))
    picture = decode(tiff(stored, photometric="rgb", extratags=[(274, "H", 1, 6)]))
    assert (picture.width, picture.height) == (96, 64)
    assert difference(picture.rgb, scene()) == 0


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_damage_is_raised_and_not_printed(dtype, capfd):
    data = bytearray(tiff(np.asarray(scene(), dtype), photometric="rgb", compression="lzw"))
    data[1000:1040] = b"\xff" * 40
    with pytest.raises(DamagedImage):
        decode(bytes(data))
    assert capfd.readouterr().err == ""
