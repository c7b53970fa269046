"""Where each format keeps its blocks of EXIF, IPTC and XMP."""

import io
import struct
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from PIL.AvifImagePlugin import AvifImageFile
from PIL.ImageFile import ImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif.as_plugin import HeifImageFile

from features.decode import identify, is_raw
from features.decode.containers import photoshop
from features.decode.containers.boxes import boxes, find_box
from features.decode.containers.jpeg_segments import START_OF_SCAN, segments
from features.decode.containers.png_chunks import MAX_INFLATED_SIZE, chunks, inflated
from features.decode.containers.tiff_tags import directory
from features.facts.standards import Statements, exif, iptc, resources, xmp

Parser = Callable[[bytes], Statements]
Blocks = Iterator[tuple[Parser, bytes]]

MAX_BLOCKS = 8
APP1, APP13 = 0xE1, 0xED
JPEG_XMP, JPEG_RESOURCES = b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0"
PNG_XMP = b"XML:com.adobe.xmp"
PNG_PROFILES = {
    b"Raw profile type exif": exif,
    b"Raw profile type APP1": exif,
    b"Raw profile type xmp": xmp,
    b"Raw profile type iptc": iptc,
    b"Raw profile type 8bim": resources,
}
"""ImageMagick and Exiv2 write these, in hexadecimal."""
PARSERS_BY_UUID = {
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): xmp,
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): iptc,
    bytes.fromhex("0537cdab9d0c4431a72afa561f2a113e"): exif,
    b"JpgTiffExif->JP2": exif,
}
UUID_SIZE = 16
RAF_PREVIEW_PLACE = 84
RW2_PREVIEW_TAG = 0x2E


def metadata_blocks(data: bytes) -> Blocks:
    """Each block with its parser. May raise anything on a damaged file, after the blocks that it found."""
    media_type = identify(data).media_type
    find = FINDERS.get(media_type, _in_tiff if is_raw(media_type) else None)
    return islice(find(data) if find else (), MAX_BLOCKS)


def _in_tiff(data: bytes) -> Blocks:
    yield exif, data


def _in_jpeg(data: bytes) -> Blocks:
    resource_parts = []
    for marker, body, _ in segments(data):
        if marker == APP1 and body.startswith(b"Exif\0"):
            yield exif, body[6:]
        elif marker == APP1 and body.startswith(JPEG_XMP):
            yield xmp, body
        elif marker == APP13 and body.startswith(JPEG_RESOURCES):
            resource_parts.append(body.removeprefix(JPEG_RESOURCES))
        elif marker == START_OF_SCAN:
            break
    yield resources, b"".join(resource_parts)


def _in_png(data: bytes) -> Blocks:
    for chunk in chunks(data):
        if chunk.type == b"eXIf":
            yield exif, chunk.body
        elif chunk.type in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _, rest = chunk.body.partition(b"\0")
            if keyword == PNG_XMP:
                yield xmp, _png_text(chunk.type, rest)
            elif keyword in PNG_PROFILES:
                _name, _length, digits = _png_text(chunk.type, rest).split(maxsplit=2)
                block = bytes.fromhex(digits.decode())
                yield resources if block.startswith(b"8BIM") else PNG_PROFILES[keyword], block


def _png_text(type: bytes, rest: bytes) -> bytes:
    if type == b"tEXt":
        return rest
    if type == b"zTXt":
        return inflated(rest[1:])
    is_compressed = rest[0]
    _language, _translated_keyword, text = rest[2:].split(b"\0", 2)
    return inflated(text) if is_compressed else text


def _in_gif(data: bytes) -> Blocks:
    if (start := data.find(b"\x21\xff\x0bXMP DataXMP")) >= 0:
        yield xmp, data[start:]


def _in_header(plugin: type[ImageFile], data: bytes) -> Blocks:
    info = plugin(io.BytesIO(data)).info
    yield from ((parse, info[key]) for key, parse in (("exif", exif), ("xmp", xmp)) if info.get(key))


def _in_boxes(data: bytes) -> Blocks:
    for type, body in boxes(data):
        if type == b"brob" and bytes(body[:4]) in (b"Exif", b"xml "):
            import imagecodecs

            type, body = (
                bytes(body[:4]),
                memoryview(imagecodecs.brotli_decode(bytes(body[4:]), out=MAX_INFLATED_SIZE)),
            )
        if type == b"Exif":
            yield exif, bytes(body[4 + int.from_bytes(body[:4]) :])
        elif type == b"xml ":
            yield xmp, bytes(body)
        elif type == b"uuid" and (parse := PARSERS_BY_UUID.get(bytes(body[:UUID_SIZE]))):
            yield parse, bytes(body[UUID_SIZE:])


def _in_psd(data: bytes) -> Blocks:
    found = photoshop.document(data).resources
    for number, parse in ((photoshop.EXIF, exif), (photoshop.IPTC, iptc), (photoshop.XMP, xmp)):
        if number in found:
            yield parse, found[number]


def _in_cr3(data: bytes) -> Blocks:
    for type, body in boxes(find_box(data, b"moov", b"uuid")[UUID_SIZE:]):
        if type in (b"CMT1", b"CMT2"):
            yield exif, bytes(body)
    yield from _in_boxes(data)


def _in_raf(data: bytes) -> Blocks:
    start, size = struct.unpack_from(">2I", data, RAF_PREVIEW_PLACE)
    yield from _in_jpeg(data[start : start + size])


def _in_rw2(data: bytes) -> Blocks:
    yield exif, data
    yield from _in_jpeg(directory(data)[RW2_PREVIEW_TAG])


def _in_mrw(data: bytes) -> Blocks:
    yield exif, data[data.index(b"\0TTW") + 8 :]


FINDERS: dict[str, Callable[[bytes], Blocks]] = {
    "image/jpeg": _in_jpeg,
    "image/png": _in_png,
    "image/gif": _in_gif,
    "image/tiff": _in_tiff,
    "image/webp": partial(_in_header, WebPImageFile),
    "image/avif": partial(_in_header, AvifImageFile),
    "image/heic": partial(_in_header, HeifImageFile),
    "image/jxl": _in_boxes,
    "image/jp2": _in_boxes,
    "image/vnd.adobe.photoshop": _in_psd,
    "image/x-canon-cr3": _in_cr3,
    "image/x-fuji-raf": _in_raf,
    "image/x-minolta-mrw": _in_mrw,
    "image/x-panasonic-rw2": _in_rw2,
}
