"""Image files for the decoder's tests."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms, ImageDraw
from PIL.ExifTags import Base as Tag


def scene(width=96, height=64):
    """Smooth, colourful, and unlike any of its turned or mirrored copies."""
    y, x = np.mgrid[:height, :width]
    channels = [255 * x / width, 255 * y / height, 128 + 100 * np.sin(7 * x / width + 3 * y / height)]
    image = Image.fromarray(np.dstack(channels).astype(np.uint8))
    ImageDraw.Draw(image).ellipse((width // 8, height // 8, width // 3, height // 2), (240, 240, 240))
    return image


def encode(image, format="PNG", **options):
    if format == "JPEG XL":
        return jpeg_xl(image, **options)
    if format == "PSD":
        return psd(np.asarray(image), **options)
    file = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, format, **options)
    return file.getvalue()


def png_declaring(width, height):
    """A tiny PNG whose header states another size."""
    data = encode(Image.new("1", (8, 8)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def difference(a, b):
    """The mean absolute difference of two pictures, in 8-bit levels."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    assert a.shape == b.shape
    return np.abs(a - b).mean()


def png_chunk(type, body):
    return struct.pack(">I", len(body)) + type + body + struct.pack(">I", zlib.crc32(type + body))


def png_with(*chunks, image=None):
    """A PNG with further chunks just after its header."""
    data = encode(image or scene())
    return data[:33] + b"".join(chunks) + data[33:]


def box(type, body):
    return struct.pack(">I", 8 + len(body)) + type + body


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, metadata=None, **options)
    return file.getvalue()


def jpeg_xl(samples, **options):
    return bytes(imagecodecs.jpegxl_encode(np.asarray(samples), effort=1, **{"lossless": True, **options}))


def photoshop_resources(resources):
    return b"".join(
        struct.pack(">4sH2xI", b"8BIM", number, len(body)) + body + bytes(len(body) % 2)
        for number, body in resources.items()
    )


def psd(samples, mode=3, packed=False, large=False, resources=None, layer_count=0, palette=b""):
    """A Photoshop document of samples (rows, columns, channels)."""
    samples = np.atleast_3d(samples)
    height, width, channels = samples.shape
    planes = samples.transpose(2, 0, 1).astype(samples.dtype.newbyteorder(">"))
    rows = [row.tobytes() for plane in planes for row in plane]
    if packed:
        rows = [imagecodecs.packbits_encode(row) for row in rows]
        rows.insert(0, b"".join(len(row).to_bytes(4 if large else 2) for row in rows))

    def section(body, length_size=4):
        return len(body).to_bytes(length_size) + body

    length_size = 8 if large else 4
    layers = section(struct.pack(">h", layer_count), length_size) if layer_count else b""
    header = struct.pack(
        ">4sH6xH2I2H", b"8BPS", 1 + large, channels, height, width, 8 * samples.itemsize, mode
    )
    sections = section(palette) + section(photoshop_resources(resources or {})) + section(layers, length_size)
    return header + sections + struct.pack(">H", packed) + b"".join(rows)


def raw(image, preview=None, orientation=1, tags=(), is_dng=True):
    """A RAW file laid out as cameras do it: a thumbnail, and behind it the sensor's data and a JPEG preview."""
    light = 60000 * (np.asarray(image) / 255) ** 2.2
    y, x = np.mgrid[: image.height, : image.width]
    mosaic = light[y, x, y % 2 + x % 2].astype(np.uint16)
    tags = [*tags, (Tag.Orientation, "H", 1, orientation)]
    if is_dng:
        tags.append((Tag.DNGVersion, "B", 4, b"\1\4\0\0"))
    filter_array = [(Tag.CFARepeatPatternDim, "H", 2, (2, 2)), (33422, "B", 4, b"\0\1\1\2")]
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        thumbnail = np.zeros((24, 32, 3), np.uint8)
        writer.write(thumbnail, subfiletype=1, subifds=2 if preview else 1, extratags=tags, metadata=None)
        writer.write(mosaic, photometric="cfa", extratags=filter_array, metadata=None)
        if preview:
            writer.write(
                np.asarray(preview), subfiletype=1, compression="jpeg", rowsperstrip=9999, metadata=None
            )
    return file.getvalue()


def linear(image):
    """The light of an sRGB picture, from 0 to 1."""
    levels = np.asarray(image) / 255
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def hdr(image, transfer, gain=1):
    """An sRGB picture as BT.2020 in PQ (16) or HLG (18), with its white at `gain` times 203 nits."""
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * gain * linear(image) @ np.transpose(to_2020)
    if transfer == 16:
        power = (nits / 10000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        luminance = nits @ [[0.2627], [0.6780], [0.0593]] / 1000 + 1e-9
        seen = nits / 1000 / luminance ** (0.2 / 1.2)
        upper = 0.17883277 * np.log(np.maximum(12 * seen - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(seen <= 1 / 12, np.sqrt(3 * seen), upper)
    return Image.fromarray(np.rint(255 * signal).astype(np.uint8))


def with_codes(image, format, primaries, transfer):
    """A file that states its colours by the codes of ITU-T H.273."""
    if format == "PNG":
        return png_with(png_chunk(b"cICP", bytes([primaries, transfer, 0, 1])), image=image)
    if format == "HEIF":
        return encode(image, format, quality=90, color_primaries=primaries, transfer_characteristics=transfer)
    data = bytearray(encode(image, format, quality=90, speed=10))
    struct.pack_into(">2H", data, data.index(b"nclx") + 4, primaries, transfer)
    return bytes(data)


def profile(name):
    return ImageCms.ImageCmsProfile(ImageCms.createProfile(name)).tobytes()


def profile_with(primaries):
    """The sRGB profile with other red, green and blue, each given as XYZ."""
    data = bytearray(profile("sRGB"))
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True):
        (offset,) = struct.unpack_from(">I", data, data.index(tag) + 4)
        struct.pack_into(">3i", data, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(data)


def in_profile(image, icc):
    """An sRGB picture converted to a profile."""
    return ImageCms.profileToProfile(image, ImageCms.createProfile("sRGB"), io.BytesIO(icc))


DISPLAY_P3 = [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
ADOBE_RGB = [(0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)]


def animation(frames, format):
    options = {"AVIF": {"speed": 10, "quality": 90}, "WEBP": {"lossless": True}}.get(format, {})
    if format == "JPEG XL":
        return jpeg_xl(np.stack(frames))
    first, *others = (frame.copy() for frame in frames)  # Pillow leaves its last settings on a saved image.
    return encode(first, format, save_all=True, append_images=others, **options)
