import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageDraw, ImageOps

from features.decode import Region, decode
from tests.features.decode.sample_files import (
    ADOBE_RGB,
    DISPLAY_P3,
    difference,
    encode,
    in_profile,
    png_chunk,
    png_with,
    profile,
    profile_with,
    scene,
    tiff,
)

STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def oriented(image, format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = image.transpose(STORED_AS[orientation]) if orientation > 1 else image
    return encode(stored, format, exif=exif.tobytes())


@pytest.mark.parametrize(
    ("format", "media_type"),
    [(name, f"image/{name.lower()}") for name in ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")]
    + [("HEIF", "image/heic"), ("JPEG XL", "image/jxl"), ("JPEG2000", "image/jp2")]
    + [("PSD", "image/vnd.adobe.photoshop")],
)
def test_every_format_is_read_by_content(format, media_type):
    picture = decode(encode(scene(), format))
    assert (picture.width, picture.height, picture.media_type) == (96, 64, media_type)
    assert difference(picture.rgb, scene()) < 7


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "TIFF", "PNG", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_and_their_regions_are_upright(format, orientation):
    data = oriented(scene(), format, orientation)
    whole, part = decode(data), decode(data, Region(0.125, 0.25, 0.5, 0.25))
    assert (whole.width, whole.height) == (part.width, part.height) == (96, 64)
    assert difference(whole.rgb, scene()) < 5
    assert np.array_equal(part.rgb, whole.rgb[16:32, 12:60])


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "TIFF", "PNG"])
def test_an_orientation_in_xmp_alone_turns_nothing(format):
    xmp = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
    if format == "PNG":
        data = png_with(png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp))
    else:
        data = encode(scene(), format, xmp=xmp, tiffinfo={700: xmp})
    assert xmp in data
    picture = decode(data)
    assert (picture.width, picture.height) == (96, 64)
    assert difference(picture.rgb, scene()) < 5


def test_a_region_of_a_large_jpeg_keeps_its_detail():
    large = scene(400, 100).resize((3200, 800))
    part = decode(oriented(large, "JPEG", 6), Region(0.25, 0.5, 0.125, 0.25))
    assert difference(part.rgb, large.crop((800, 400, 1200, 600))) < 2


@pytest.mark.parametrize("region", [Region(0.5, 0.5, 1e-9, 1e-9), Region(1, 1, 0.5, 0.5)])
def test_a_region_holds_at_least_one_pixel(region):
    assert decode(encode(scene()), region).rgb.shape == (1, 1, 3)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_art_on_transparency_stands_out(ink, mode):
    art = Image.new("RGBA", (40, 40), (ink, ink, ink, 0))
    ImageDraw.Draw(art).ellipse((10, 10, 30, 30), (ink, ink, ink, 255))
    rgb = decode(encode(art.convert(mode))).rgb
    assert (rgb[20, 20] == ink).all()
    assert (rgb[0, 0] == 255 - ink).all()


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_a_transparent_palette_index_is_not_seen(format):
    art = Image.new("P", (40, 40))
    art.putpalette([0, 255, 0, 200, 0, 0])
    ImageDraw.Draw(art).rectangle((10, 10, 30, 30), 1)
    colours = np.unique(decode(encode(art, format, transparency=0)).rgb.reshape(-1, 3), axis=0)
    assert colours.tolist() == [[200, 0, 0], [255, 255, 255]]


def test_hidden_colour_does_not_bleed_into_a_reduced_picture():
    def stripes(hidden):
        pixels = np.full((30, 1200, 4), (0, 0, 200, 255), np.uint8)
        pixels[:, ::3] = (*hidden, 0)
        return decode(encode(Image.fromarray(pixels))).rgb

    assert np.array_equal(stripes((255, 0, 0)), stripes((0, 255, 0)))


@pytest.mark.parametrize("size", [(96, 64), (1601, 703)])
def test_opaque_rgba_equals_rgb(size):
    image = scene(*size)
    assert np.array_equal(decode(encode(image.convert("RGBA"), "TIFF")).rgb, decode(encode(image, "BMP")).rgb)


@pytest.mark.parametrize(
    ("dtype", "white", "format"),
    [
        ("<u2", 65535, "PNG"),
        ("<u2", 16383, "PNG"),
        ("<u2", 4095, "PNG"),
        (">u2", 4095, "TIFF"),
        ("<u2", 1023, "TIFF"),
        ("<u2", 255, "TIFF"),
        ("<i4", 65535, "TIFF"),
        ("<f4", 1, "TIFF"),
        ("<f4", 255, "TIFF"),
    ],
)
def test_deep_grey_equals_its_8_bit_copy(dtype, white, format):
    grey = scene().convert("L")
    deep = Image.fromarray((np.asarray(grey) * (white / 255)).astype(dtype))
    assert difference(decode(encode(deep, format)).rgb, grey.convert("RGB")) < 1


def test_odd_floats_are_stretched_and_finite():
    samples = np.array([[-2, 0, 6, np.nan, np.inf]], np.float32)
    assert decode(encode(Image.fromarray(samples), "TIFF")).rgb[0, :, 0].tolist() == [0, 64, 255, 64, 255]


@pytest.mark.parametrize("extension", [".png", ".tif"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_colour_equals_its_8_bit_copy(extension, white):
    deep = (np.asarray(scene())[..., ::-1] * (white / 255)).astype(np.uint16)
    assert difference(decode(cv2.imencode(extension, deep)[1].tobytes()).rgb, scene()) < 1.5


def deep_file(samples, kind, profile=None):
    if kind == "PNG":
        data = cv2.imencode(".png", samples if samples.ndim == 2 else samples[..., ::-1])[1].tobytes()
        chunk = png_chunk(b"iCCP", b"icc\0\0" + zlib.compress(profile)) if profile else b""
        return data[:33] + chunk + data[33:]
    if kind == "planar TIFF":
        return tiff(samples.transpose(2, 0, 1), photometric="rgb", iccprofile=profile)
    return tiff(samples, iccprofile=profile)


@pytest.mark.parametrize(
    ("mode", "kind"), [("L", "PNG"), ("L", "TIFF"), ("RGB", "PNG"), ("RGB", "TIFF"), ("RGB", "planar TIFF")]
)
@pytest.mark.parametrize("brightest", [12, 60])
def test_a_dark_picture_of_16_bits_stays_dark(mode, kind, brightest):
    dark = scene().convert(mode).point(lambda level: level * brightest // 255)
    levels = np.asarray(dark, np.uint16)
    fine = levels * 256 + np.random.default_rng(0).integers(0, 128, levels.shape, np.uint16)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    files = [deep_file(levels * 257, kind), deep_file(levels * 256, kind), deep_file(fine, kind, srgb)]
    if mode == "RGB" and brightest > 15:
        files.append(deep_file(fine, kind))
    for data in files:
        assert difference(decode(data).rgb, dark.convert("RGB")) < 1


def test_cmyk_ycck_and_lab():
    cmyk = encode(scene().convert("CMYK"), "JPEG", quality=95)
    bands = [ImageOps.invert(band) for band in ImageOps.invert(scene()).convert("YCbCr").split()]
    ycck = bytearray(encode(Image.merge("CMYK", [*bands, Image.new("L", (96, 64))]), "JPEG"))
    ycck[ycck.index(b"Adobe") + 11] = 2  # the marker's colour transform
    for data in (cmyk, bytes(ycck), encode(scene().convert("LAB"), "TIFF")):
        assert difference(decode(data).rgb, scene()) < 3


@pytest.mark.parametrize("primaries", [DISPLAY_P3, ADOBE_RGB])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_wide_gamuts_become_srgb(primaries, mode):
    wide = profile_with(primaries)
    stored = in_profile(scene(), wide)
    assert difference(stored, scene()) > 5
    assert difference(decode(encode(stored.convert(mode), icc_profile=wide)).rgb, scene()) < 1


@pytest.mark.parametrize(
    ("mode", "icc"),
    [("RGB", b"junk" * 50), ("RGB", profile("LAB")), ("RGB", profile("sRGB")), ("L", profile("sRGB"))],
    ids=["junk", "lab", "srgb", "colour-on-grey"],
)
def test_a_bad_or_needless_profile_changes_nothing(mode, icc):
    image = scene().convert(mode)
    assert np.array_equal(decode(encode(image, icc_profile=icc)).rgb, image.convert("RGB"))


@pytest.mark.parametrize("format", ["GIF", "WEBP", "AVIF", "MPO", "TIFF", "PNG"])
def test_the_first_of_many_frames_is_read(format):
    picture = decode(encode(scene(), format, save_all=True, append_images=[Image.new("RGB", (96, 64))]))
    assert difference(picture.rgb, scene()) < 7
    assert picture.media_type == f"image/{format.lower()}".replace("mpo", "jpeg")


def impossible_exif():
    exif = Image.Exif()
    exif.update({ExifTags.Base.DateTime: "0000:13:45 99:00:00", ExifTags.Base.Make: "a\0b", 0x112: 77})
    return exif.tobytes()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\x08\0\0\0\xff\xff" + bytes(20), impossible_exif()]
)
def test_junk_in_exif_is_ignored(format, exif):
    assert difference(decode(encode(scene(), format, exif=exif)).rgb, scene()) < 5


@pytest.mark.parametrize("size", [(1, 1), (1, 500), (20000, 200), (20000, 1), (3, 9000)])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF"])
def test_extreme_shapes(size, format):
    picture = decode(encode(Image.new("RGB", size, (200, 30, 30)), format))
    assert (picture.width, picture.height) == size
    assert min(max(size), 384) <= max(picture.rgb.shape[:2]) <= 1024
    assert np.abs(picture.rgb.astype(int) - (200, 30, 30)).max() <= 3


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(("side", "size"), [(100, (100, 25)), (700, (700, 175)), (2048, (1600, 400))])
def test_a_side_is_met_exactly_and_never_by_enlarging(format, side, size):
    picture = decode(oriented(scene(1600, 400), format, 6), side=side)
    assert (picture.width, picture.height) == (1600, 400)
    assert difference(picture.rgb, scene(1600, 400).resize(size)) < 2
