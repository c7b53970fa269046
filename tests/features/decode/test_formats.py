"""Refusals, limits and damaged files."""

import os
import pickle
import random
import struct
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.TiffImagePlugin import TILELENGTH, TILEWIDTH

from features.decode import (
    DamagedImage,
    ImageError,
    ImageTooLarge,
    UnsupportedImage,
    decode,
    identify,
    memory_needed,
)
from features.facts import read_facts
from tests.features.decode.sample_files import (
    animation,
    encode,
    hdr,
    jpeg_xl,
    png_declaring,
    psd,
    raw,
    scene,
    tiff,
    with_codes,
)

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "JPEG XL", "JPEG2000", "PSD"]


@pytest.mark.parametrize("read", [decode, memory_needed])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>', "SVG"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "PostScript"),
        (b"<!DOCTYPE html><html><svg/>", "web page"),
        (b"BMW parts, to be ordered\n", "text"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "video"),
        (b"\0\5\x16\7\0\2\0\0", "not in a known image format"),
    ],
)
def test_other_files_are_named(read, data, cause):
    with pytest.raises(UnsupportedImage, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("data", "format"),
    [
        (b"\x76\x2f\x31\x01\2\0\0\0", "EXR"),
        (b'\xef\xbb\xbf<?xml version="1.0"?>\n<svg/>', "SVG"),
        (b"<svg/>", "SVG"),
        (b"gimp xcf v011\0", "XCF"),
        (encode(scene(), "ICO"), "ICO"),
        (encode(scene(), "PPM"), "Netpbm"),
        (encode(scene(), "PCX"), "PCX"),
        (b"\0\0\0\x18ftypcrx \0\0\0\1", "RAW"),
        (encode(scene())[:200], "PNG"),
        (b"<!DOCTYPE html><html><svg/>", None),
        (b"Notes on the <svg> element", None),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_format_of_an_image(data, format):
    with pytest.raises(ImageError, match=format) as refusal:
        decode(data)
    assert refusal.value.format == format
    assert pickle.loads(pickle.dumps(refusal.value)).format == format


def test_the_first_kilobyte_of_a_readable_file_is_never_rejected():
    for data in seed_files():
        assert identify(data[:1024]).name in (identify(data).name, "TIFF")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_file_is_damaged(format, share):
    data = encode(scene(), format)
    with pytest.raises(DamagedImage, match="cut short"):
        decode(data[: int(share * len(data))])


def declaring(format, side):
    data = bytearray(encode(scene(), format))
    places = {
        "JPEG": [(">HH", data.find(b"\xff\xc0") + 5)],
        "GIF": [("<HH", 6)],
        "BMP": [("<II", 18)],
        "PSD": [(">II", 14)],
        "JPEG2000": [(">II", data.find(b"ihdr") + 4), (">II", data.find(b"jp2c") + 12)],
    }
    for layout, offset in places[format]:
        struct.pack_into(layout, data, offset, side, side)
    return bytes(data)


def resized_tiff(data):
    """The file with its picture of 96×64 declared to be 17,000 pixels square."""
    for tag, side in ((256, 96), (257, 64)):
        data = data.replace(struct.pack("<2H2I", tag, 4, 1, side), struct.pack("<2H2I", tag, 4, 1, 17000))
    return data


@pytest.mark.parametrize("read", [decode, memory_needed])
def test_the_pixel_limit_is_held_from_the_header(read):
    huge_tiles = encode(scene(), "TIFF", tiffinfo={65000: 30000, 65001: 30000})
    for spare, tile_side in ((65000, TILEWIDTH), (65001, TILELENGTH)):
        huge_tiles = huge_tiles.replace(struct.pack("<H", spare), struct.pack("<H", tile_side), 1)
    for data in [
        png_declaring(16000, 16001),
        huge_tiles,
        *(declaring(name, 30000) for name in ("JPEG", "GIF", "BMP", "PSD", "JPEG2000")),
        b"\xff\x0a" + (2 << 1 | 29999 << 3 | 1 << 21 | 1 << 24).to_bytes(4, "little"),  # a square JPEG XL
        resized_tiff(tiff(np.zeros((64, 96, 3), "f4"), photometric="rgb")),
        resized_tiff(raw(scene())),
    ]:
        with pytest.raises(ImageTooLarge, match="256 megapixels"):
            read(data)
    assert memory_needed(png_declaring(16000, 16000)) > 256_000_000


def test_a_200_megapixel_jpeg_is_read_in_little_memory():
    strip = encode(Image.new("RGB", (16320, 16), (200, 30, 30)), "JPEG")
    header, start = strip.index(b"\xff\xc0") + 5, strip.index(b"\xff\xda")
    rows = [strip[start + 14 : -2] + bytes([0xFF, 0xD0 + row % 8]) for row in range(765)]
    restart_every_row = struct.pack(">3H", 0xFFDD, 4, 16320 // 16)
    parts = [strip[:header], struct.pack(">H", 12240), strip[header + 2 : start], restart_every_row]
    data = b"".join([*parts, strip[start : start + 14], *rows])[:-1] + b"\xd9"
    picture = decode(data)
    assert (picture.width, picture.height) == (16320, 12240)
    assert np.abs(picture.rgb.astype(int) - (200, 30, 30)).max() <= 3
    assert memory_needed(data) < picture.width * picture.height


MEASURE_PEAKS = r"""
import ctypes, gc, re, sys
from pathlib import Path
from features.decode import decode

def memory(kind):
    return 1024 * int(re.search(kind + r":\s*(\d+)", Path("/proc/self/status").read_text())[1])

for path in sys.argv[1:]:
    data = Path(path).read_bytes()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or else this file could use what the one before left behind
    Path("/proc/self/clear_refs").write_text("5")  # starts this process's peak afresh
    before = memory("VmRSS")
    decode(data)
    print(memory("VmHWM") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_needed_is_above_the_peak(tmp_path):
    large = Image.new("RGB", (4000, 3000), "teal")
    files = [
        encode(large.convert("CMYK"), "JPEG", progressive=True),
        encode(large.convert("RGBA"), compress_level=1),
        encode(Image.new("I;16", large.size, 900), compress_level=1),
        encode(large, "TIFF", compression="packbits", strip_size=2**30, tiffinfo={274: 6}),
        tiff(np.ones((2000, 3000, 3), "f4"), photometric="rgb", compression="zstd", rowsperstrip=2000),
        jpeg_xl(large, lossless=False),
        psd(np.asarray(large.convert("RGBA")), packed=True, layer_count=-1),
        encode(large.reduce(2), "JPEG2000", num_resolutions=1),
        raw(large.reduce(2)),
    ]
    paths = [tmp_path / str(n) for n in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    root = Path(__file__).parents[3]
    peaks = subprocess.check_output([sys.executable, "-c", MEASURE_PEAKS, *paths], cwd=root).split()
    for data, peak in zip(files, peaks, strict=True):
        assert 20e6 < int(peak) < memory_needed(data)


@cache
def seed_files():
    image, wide = scene(), scene(3100, 20)
    exif = Image.Exif()
    exif[274] = 6
    return [
        *(encode(image, format) for format in FORMATS),
        *(encode(image.convert("RGBA"), format, exif=exif.tobytes()) for format in ("PNG", "WEBP", "AVIF")),
        *(
            encode(scene(), format, save_all=True, append_images=[scene().rotate(9)])
            for format in ("GIF", "PNG", "WEBP", "MPO", "TIFF")
        ),
        *(encode(image, "TIFF", compression=name) for name in ("tiff_lzw", "jpeg")),
        *(encode(image.convert("L").convert(mode), "TIFF") for mode in ("1", "I;16", "F")),
        encode(image.convert("P"), transparency=3),
        encode(image.convert("CMYK"), "JPEG", exif=exif),
        encode(wide, "JPEG"),
        encode(image, "JPEG", progressive=True)[:-2],
        encode(wide, "JPEG2000", no_jp2=True, num_resolutions=4),
        jpeg_xl(image.convert("RGBA"), lossless=False, usecontainer=True),
        psd(np.asarray(image.convert("RGBA"), np.uint16) * 257, packed=True, layer_count=-1),
        tiff(np.asarray(image, np.uint16).transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
        tiff(np.asarray(image, np.float32), photometric="rgb", compression="zlib", tile=(32, 32)),
        raw(image),
        raw(image, preview=image, orientation=6),
        *(with_codes(hdr(image, 16), format, 9, 16) for format in ("AVIF", "PNG")),
        *(animation([Image.new("RGB", image.size), image], format) for format in ("GIF", "TIFF", "JPEG XL")),
        encode(wide, "JPEG", progressive=True),
        encode(wide, "JPEG", restart_marker_blocks=5, subsampling=0, optimize=True),
    ]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(min(len(data), chance.choice([64, 700, len(data)])))
        length = chance.choice([1, 1, 2, 4])
        data[at : at + length] = chance.choice(
            [chance.randbytes(length), b"\xff" * length, bytes(length), b""]
        )
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.2 else data)


def test_altered_files_are_read_or_refused():
    chance, seeds, refused = random.Random(0), seed_files(), 0
    count = int(os.environ.get("LOOKALIKE_TEST_MUTATIONS", 600))
    for n in range(count):
        data = mutated(seeds[n % len(seeds)], chance)
        assert read_facts(data)["bytes"] == len(data)
        try:
            assert memory_needed(data) > 0
            rgb = decode(data).rgb
        except ImageError as error:
            assert not isinstance(error.__cause__, AssertionError | NameError | Warning)
            refused += 1
        else:
            assert (rgb.dtype, rgb.shape[2]) == (np.uint8, 3)
            assert 0 < min(rgb.shape[:2]) <= max(rgb.shape[:2]) <= 1024
    assert 0 < refused < count
