import imagecodecs
import numpy as np
import pytest
from PIL import Image

from features.decode import colour_spaces, decode
from features.decode.containers.jpeg_xl_header import read_header
from features.decode.readers.jpeg_xl import JpegXlReader
from tests.features.decode.sample_files import (
    DISPLAY_P3,
    difference,
    encode,
    in_profile,
    jpeg_xl,
    linear,
    profile_with,
    scene,
)


@pytest.mark.parametrize("size", [(8, 8), (96, 64), (160, 90), (601, 13), (9000, 3)])
@pytest.mark.parametrize("usecontainer", [False, True])
def test_the_size_in_the_header_is_the_pictures(size, usecontainer):
    picture = decode(jpeg_xl(scene(*size), usecontainer=usecontainer))
    assert (picture.width, picture.height) == size


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize(("dtype", "bits"), [("u1", 8), ("u2", 12), ("u2", 16)])
def test_every_mode_and_depth_is_its_png_twin(mode, dtype, bits):
    image = scene().convert(mode)
    if "A" in mode:
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    levels = np.asarray(image) / 255
    if bits > 8:  # The encoder marks deep colours as linear.
        colours = np.s_[..., :-1] if "A" in mode else np.s_[:]
        levels[colours] = linear(image)[colours]
    data = jpeg_xl(np.rint(levels * (2**bits - 1)).astype(dtype), bitspersample=bits)
    assert difference(decode(data).rgb, decode(encode(image)).rgb) == 0


def test_linear_floats_are_given_the_curve_of_srgb():
    assert difference(decode(jpeg_xl(linear(scene()).astype("f4"))).rgb, scene()) == 0


def test_a_packed_jpeg_is_that_jpeg():
    exif = Image.Exif()
    exif[274] = 6
    jpeg = encode(scene(), "JPEG", exif=exif, icc_profile=profile_with(DISPLAY_P3))
    picture = decode(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg)))
    assert (picture.width, picture.height, picture.media_type) == (64, 96, "image/jxl")
    assert np.array_equal(picture.rgb, decode(jpeg).rgb)


def test_samples_in_a_profile_become_srgb():
    """The codec's bindings write a profile only for a packed JPEG, whose codestream is a file by itself."""
    wide = profile_with(DISPLAY_P3)
    jpeg = encode(in_profile(scene(), wide), "JPEG", quality=100, subsampling=0, icc_profile=wide)
    bare = bytes(JpegXlReader(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg))).codestream)
    assert difference(imagecodecs.jpegxl_decode(bare), scene()) > 5
    assert difference(decode(bare).rgb, scene()) < 1.5


@pytest.mark.parametrize("count", [2, 5])
def test_no_frame_past_the_last_is_asked_for(count, monkeypatch):
    asked, jpegxl_decode = [], imagecodecs.jpegxl_decode

    def noted(data, number, **options):
        asked.append(number)
        return jpegxl_decode(data, number, **options)

    monkeypatch.setattr(imagecodecs, "jpegxl_decode", noted)
    assert (decode(jpeg_xl(np.full((count, 64, 96, 3), 255, np.uint8))).rgb == 255).all()
    assert asked == list(range(count))


def test_a_header_states_hdr():
    """Fields as (value, bits). The codec's bindings cannot write such a file."""
    size = [(1, 1), (7, 5), (4, 3)]
    turned = [(0, 1), (1, 1), (5, 3), (0, 3)]
    ten_bits = [(0, 1), (1, 2), (1, 1), (0, 2), (0, 1)]
    bt_2020_in_pq = [(0, 1), (0, 1), (0, 2), (1, 2), (2, 2), (7, 4), (0, 1), (2, 2), (14, 4)]
    digits = "".join(
        f"{value:0{bits}b}" for value, bits in reversed(size + turned + ten_bits + bt_2020_in_pq)
    )
    header = read_header(b"\xff\x0a" + int(digits, 2).to_bytes(8, "little"))
    assert (header.size, header.orientation, header.bits_per_sample) == ((96, 64), 6, 10)
    assert header.colours == colour_spaces.from_codes(9, 16)
