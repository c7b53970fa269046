"""EXIF, IPTC and XMP. Each parser yields the texts of a block, named for their source. None reads a location."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, XMLPullParser

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.IptcImagePlugin import IptcImageFile
from PIL.TiffTags import UNDEFINED

from features.decode.containers import photoshop
from features.decode.containers.tiff_tags import Directory, directory, numbers

Statements = Iterator[tuple[str, str]]

EXIF_TEXTS = (
    Tag.Model,
    Tag.UniqueCameraModel,
    Tag.LensModel,
    Tag.DateTimeOriginal,
    Tag.DateTimeDigitized,
    Tag.Artist,
    Tag.ImageDescription,
)
WINDOWS_TEXTS = (Tag.XPAuthor, Tag.XPComment, Tag.XPKeywords, Tag.XPTitle)

IPTC_TEXTS = {(2, 25): "IPTC Keywords", (2, 80): "IPTC By-line", (2, 120): "IPTC Caption"}
IPTC_DATE, IPTC_TIME = (2, 55), (2, 60)

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
XMP_PROPERTIES = {
    ("dc", "http://purl.org/dc/elements/1.1/"): ("creator", "description", "subject", "title"),
    ("xmp", "http://ns.adobe.com/xap/1.0/"): ("CreateDate",),
    ("photoshop", "http://ns.adobe.com/photoshop/1.0/"): ("DateCreated",),
    ("tiff", "http://ns.adobe.com/tiff/1.0/"): ("Model",),
    ("exif", "http://ns.adobe.com/exif/1.0/"): ("DateTimeOriginal",),
    ("exifEX", "http://cipa.jp/exif/1.0/"): ("LensModel",),
    ("aux", "http://ns.adobe.com/exif/1.0/aux/"): ("Lens",),
    ("lr", "http://ns.adobe.com/lightroom/1.0/"): ("hierarchicalSubject",),
    ("digiKam", "http://www.digikam.org/ns/1.0/"): ("TagsList",),
    ("MicrosoftPhoto", "http://ns.microsoft.com/photo/1.0/"): ("LastKeywordXMP",),
}
XMP_SOURCES = {
    f"{{{namespace}}}{name}": f"XMP {prefix}:{name}"
    for (prefix, namespace), names in XMP_PROPERTIES.items()
    for name in names
}
XMP_ROOT = re.compile(rb"<\w+:(x[ma]pmeta|RDF)\b")
NOT_XML = bytes(code for code in range(32) if code not in b"\t\n\r")
MAX_XMP_SIZE = 4 * 2**20


def exif(block: bytes) -> Statements:
    """A block of EXIF, or a whole TIFF or RAW file, whose tags can hold the other two standards."""
    block = block.removeprefix(b"Exif\0\0")
    main = directory(block)
    yield from _exif_texts(main)
    for offset in numbers(main, IFD.Exif)[:1]:
        yield from _exif_texts(directory(block, offset))
    yield from xmp(_bytes(main, Tag.XMLPacket))
    yield from (
        iptc(_bytes(main, Tag.IPTCNAA))
        if Tag.IPTCNAA in main
        else resources(_bytes(main, Tag.ImageResources))
    )


def _exif_texts(tags: Directory) -> Statements:
    for tag in (*EXIF_TEXTS, *WINDOWS_TEXTS):
        if tag in tags.tagtype:
            stored = _bytes(tags, tag)
            text = stored.decode("utf-16-le", "ignore") if tag in WINDOWS_TEXTS else _text(stored)
            yield f"EXIF {tag.name}", text


def _bytes(tags: Directory, tag: int) -> bytes:
    """A tag's bytes as stored. Writers give texts and blocks all sorts of types, such as 32-bit numbers."""
    if tag not in tags.tagtype:
        return b""
    tags.tagtype[tag] = UNDEFINED
    value = tags[tag]
    return bytes(value[0] if isinstance(value, tuple) else value)


def _text(stored: bytes) -> str:
    """EXIF has no way to name its encoding and IPTC seldom does. Older programs wrote Windows' Latin one."""
    stored = stored.partition(b"\0")[0]
    try:
        return stored.decode()
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data" and not stored[: error.start].isascii():
            return stored[: error.start].decode()  # The field's limit cut the last character in two.
        return stored.decode("cp1252", "ignore")


def resources(block: bytes) -> Statements:
    """Photoshop's resources, which is where a JPEG keeps IPTC."""
    yield from iptc(photoshop.resources(block).get(photoshop.IPTC, b""))


class _Datasets(IptcImageFile):
    """Pillow's IPTC parser, for a block that holds no picture."""

    def __init__(self, block: bytes) -> None:
        self.fp = io.BytesIO(block)


def iptc(block: bytes) -> Statements:
    datasets = _Datasets(block)
    assert datasets.fp is not None
    date = time = ""
    with suppress(SyntaxError, IndexError):  # Junk often follows the last dataset.
        while (field := datasets.field())[0] is not None:
            tag, size = field
            text = _text(datasets.fp.read(size))
            if tag in IPTC_TEXTS:
                yield IPTC_TEXTS[tag], text
            elif tag == IPTC_DATE:
                date = re.sub(r"^(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", text).replace("-00", "")
            elif tag == IPTC_TIME:
                time = re.sub(r"^(\d\d)(\d\d)(\d\d)", r"T\1:\2:\3", text)
    yield "IPTC Created", date + time


def xmp(packet: bytes) -> Statements:
    """The properties of the picture itself, and not of the documents that went into it."""
    for graph in _xmp_graphs(packet):
        for description in graph:
            for name, text in description.attrib.items():
                if name in XMP_SOURCES:
                    yield XMP_SOURCES[name], text
            for element in description:
                if element.tag in XMP_SOURCES:
                    items = list(element.iter(RDF + "li")) or [element]
                    items.sort(key=lambda item: item.get(XML_LANGUAGE) != "x-default")
                    yield from ((XMP_SOURCES[element.tag], item.text or "") for item in items)


def _xmp_graphs(packet: bytes) -> list[Element]:
    """As much of the tree as is well formed. Parsing starts at the root, so no entity can be declared."""
    if not (start := XMP_ROOT.search(packet)):
        return []
    parser: XMLPullParser[Element] = XMLPullParser(["start"])
    parser.feed(packet[start.start() : start.start() + MAX_XMP_SIZE].translate(None, NOT_XML))
    root = next(parser.read_events())[-1]
    assert isinstance(root, Element)
    return [root] if root.tag == RDF + "RDF" else root.findall(RDF + "RDF")
