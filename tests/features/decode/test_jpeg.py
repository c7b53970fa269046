import io
import struct

import numpy as np
import pytest
from PIL import Image

from features.decode import DamagedImage, decode
from features.decode.readers.jpeg_means import block_means
from tests.features.decode.sample_files import difference, encode, scene

CODINGS = [
    {},
    {"quality": 100},
    {"quality": 10},
    {"optimize": True},
    {"progressive": True},
    {"restart_marker_blocks": 3},
    {"restart_marker_rows": 1, "progressive": True},
]


def grainy(width, height):
    grain = np.random.default_rng(0).normal(0, 40, (height, width, 1)) * np.linspace(0, 1, width)[:, None]
    return Image.fromarray(
        (np.asarray(scene(width, height)) * 0.6 + 50 + grain).clip(0, 255).astype(np.uint8)
    )


def means_of(data):
    return block_means(Image.open(io.BytesIO(data)), data)


def by_libjpeg(data):
    image = Image.open(io.BytesIO(data))
    image.draft(None, (image.width // 8, image.height // 8))
    return np.asarray(image, int)


@pytest.mark.parametrize("options", CODINGS, ids=str)
@pytest.mark.parametrize("size", [(320, 160), (333, 121)])
def test_block_means_agree_with_libjpeg(options, size):
    data = encode(grainy(*size), "JPEG", subsampling=0, **options)
    assert np.abs(means_of(data) - by_libjpeg(data)).max() <= 3


@pytest.mark.parametrize("options", CODINGS, ids=str)
@pytest.mark.parametrize("subsampling", ["4:2:2", "4:2:0"])
def test_subsampled_colour_is_interpolated(options, subsampling):
    data = encode(grainy(645, 325), "JPEG", subsampling=subsampling, **options)
    error = means_of(data) - by_libjpeg(data)
    assert np.abs(error).mean() < 2
    assert np.abs(error @ [0.299, 0.587, 0.114]).max() <= 2


@pytest.mark.parametrize(("mode", "options"), [("L", {}), ("CMYK", {}), ("RGB", {"keep_rgb": True})])
def test_unusual_files_are_left_to_libjpeg(mode, options):
    image = scene(3200, 64).convert(mode)
    data = encode(image, "JPEG", **options)
    assert means_of(data) is None
    assert difference(decode(data).rgb, image.convert("RGB").reduce(8)) < 2


def test_a_video_frame_without_huffman_tables_is_read():
    data = encode(scene(3200, 64), "JPEG", subsampling=0)
    start, end = data.index(b"\xff\xc4"), data.index(b"\xff\xda")
    first_table = data[start : data.index(b"\xff\xc4", start + 2)]
    for kept in (b"", first_table):
        assert difference(decode(data[:start] + kept + data[end:]).rgb, decode(data).rgb) < 1


@pytest.mark.parametrize("options", CODINGS, ids=str)
@pytest.mark.parametrize("share", [0.3, 0.97])
def test_a_large_truncated_file_is_damaged(options, share):
    data = encode(grainy(3100, 32), "JPEG", **options)
    with pytest.raises(DamagedImage):
        decode(data[: int(share * len(data))])


@pytest.mark.parametrize("progressive", [False, True])
def test_bytes_after_the_end_are_ignored(progressive):
    data = encode(grainy(3100, 32), "JPEG", progressive=progressive)
    assert np.array_equal(decode(data + b"\xff\xda\0\3more").rgb, decode(data).rgb)


def test_endless_scans_are_refused():
    data = encode(scene(), "JPEG", progressive=True)
    last_scan = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(DamagedImage, match="too many scans"):
        decode(data[:-2] + last_scan * 1000 + data[-2:])


@pytest.mark.parametrize(
    ("width", "decoded"), [(700, 700), (768, 384), (3000, 750), (3072, 384), (8192, 512)]
)
def test_the_scale_follows_the_longer_side(width, decoded):
    assert decode(encode(scene(width, 16), "JPEG")).rgb.shape[1] == decoded


@pytest.mark.parametrize("options", CODINGS, ids=str)
@pytest.mark.parametrize("size", [(96, 64), (3100, 32)])
@pytest.mark.parametrize("missing", [1, 2])
def test_a_file_that_lacks_only_its_end_marker_is_read(options, size, missing):
    data = encode(grainy(*size), "JPEG", **options)
    assert np.array_equal(decode(data[:-missing]).rgb, decode(data).rgb)


def test_a_file_that_stops_between_scans_is_damaged():
    data = encode(grainy(96, 64), "JPEG", progressive=True)
    with pytest.raises(DamagedImage, match="truncated"):
        decode(data[: data.rindex(b"\xff\xda")])


def test_a_quantisation_table_may_be_redefined_between_scans():
    """Each component has a scan of its own, and all three use table 0."""
    image = scene(3200, 64)
    components = b"".join(bytes([name, 0x11, 0]) for name in (1, 2, 3))
    data = b"\xff\xd8\xff\xc0" + struct.pack(">HB2HB", 17, 8, 64, 3200, 3) + components
    for name, band, quality in zip((1, 2, 3), image.convert("YCbCr").split(), (95, 60, 75), strict=True):
        grey = encode(band, "JPEG", quality=quality)
        quantisation, frame, huffman, scan = (grey.index(bytes([0xFF, code])) for code in b"\xdb\xc0\xc4\xda")
        data += grey[quantisation:frame] + grey[huffman : scan + 5] + bytes([name]) + grey[scan + 6 : -2]
    assert difference(decode(data + b"\xff\xd9").rgb, image.reduce(8)) < 2
