import json
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from features.decode import READING
from features.facts import FACTS, read_facts
from features.frame import Frame
from tests.features.decode.sample_files import (
    box,
    encode,
    jpeg_xl,
    photoshop_resources,
    png_chunk,
    png_with,
    psd,
    raw,
    scene,
    tiff,
)

NOTHING = dict.fromkeys(["taken_at", "camera", "lens", "creator", "caption", "keywords"])
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def exif(**texts):
    block = Image.Exif()
    for name, text in texts.items():
        is_inner = name in ("DateTimeOriginal", "DateTimeDigitized", "LensModel")
        (block.get_ifd(IFD.Exif) if is_inner else block)[Tag[name]] = text
    return block.tobytes().removeprefix(b"Exif\0\0")


def iptc(*datasets):
    return b"".join(struct.pack(">3BH", 0x1C, 2, number, len(text)) + text for number, text in datasets)


def xmp(elements="", attributes=""):
    namespaces = {
        "d": "http://purl.org/dc/elements/1.1/",
        "lr": "http://ns.adobe.com/lightroom/1.0/",
        "digiKam": "http://www.digikam.org/ns/1.0/",
        "ps": "http://ns.adobe.com/photoshop/1.0/",
        "aux": "http://ns.adobe.com/exif/1.0/aux/",
        "exif": "http://ns.adobe.com/exif/1.0/",
    }
    declarations = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in namespaces.items())
    return (
        '<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {declarations} {attributes}>{elements}</rdf:Description>"
        '</rdf:RDF></x:xmpmeta>  <?xpacket end="w"?>\0'
    ).encode()


def listed(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def jpeg(exif=b"", iptc=b"", xmp=b""):
    resources = b"Photoshop 3.0\0" + photoshop_resources({1028: iptc})
    segment = b"\xff\xed" + struct.pack(">H", 2 + len(resources)) + resources
    return encode(scene(), "JPEG", exif=exif and b"Exif\0\0" + exif, xmp=xmp, extra=segment)


def png_xmp(packet):
    return png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(packet))


def png_profile(name, block):
    text = f"\n{name}\n{len(block):8}\n{block.hex(chr(10), -36)}\n".encode()
    return png_chunk(b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(text))


def facts(data):
    found = read_facts(data)
    assert found.pop("bytes") == len(data)
    return found


EXIF = exif(Model="Cam X", DateTimeOriginal="2019:07:04 10:00:00")
XMP = xmp(listed("d:subject", "boat", "Zürich"))
IPTC = iptc((120, b"At the lake"))
TIFF_TAGS = [
    (Tag.Model, "s", 0, "Cam X"),
    (Tag.DateTimeOriginal, "s", 0, "2019:07:04 10:00:00"),
    (Tag.XMLPacket, "B", len(XMP), XMP),
    (Tag.IPTCNAA, "I", 4, struct.unpack("<4I", IPTC)),
]
JPEG = jpeg(EXIF, IPTC, XMP)
JPEG_XL = jpeg_xl(scene(), usecontainer=True)
WITH_ALL_THREE = {
    "JPEG": JPEG,
    "PNG": png_with(png_chunk(b"eXIf", EXIF), png_xmp(XMP), png_profile("iptc", IPTC)),
    "PNG of ImageMagick": png_with(
        png_profile("exif", b"Exif\0\0" + EXIF),
        png_profile("xmp", XMP),
        png_profile("iptc", photoshop_resources({1028: IPTC})),
    ),
    "TIFF": tiff(np.asarray(scene()), extratags=TIFF_TAGS),
    "BigTIFF": tiff(np.asarray(scene()), extratags=TIFF_TAGS, bigtiff=True),
    "PSD": psd(scene(), resources={1058: EXIF, 1028: IPTC, 1060: XMP}),
    "DNG": raw(scene(), tags=TIFF_TAGS),
    "ORF": b"IIRO" + raw(scene(), tags=TIFF_TAGS)[4:],
    "RAF": b"FUJIFILMCCD-RAW ".ljust(84) + struct.pack(">2I", 92, len(JPEG)) + JPEG,
}
WITHOUT_IPTC = {
    **{name: encode(scene(), name, exif=b"Exif\0\0" + EXIF, xmp=XMP) for name in ("WEBP", "AVIF", "HEIF")},
    "JPEG XL": JPEG_XL + box(b"Exif", bytes(4) + EXIF) + box(b"xml ", XMP),
    "JPEG XL, compressed": JPEG_XL
    + box(b"brob", b"Exif" + imagecodecs.brotli_encode(bytes(4) + EXIF))
    + box(b"brob", b"xml " + imagecodecs.brotli_encode(XMP)),
    "JPEG 2000": encode(scene(), "JPEG2000")
    + box(b"uuid", b"JpgTiffExif->JP2" + EXIF)
    + box(b"uuid", XMP_UUID + XMP),
    "CR3": box(b"ftyp", b"crx ")
    + box(b"moov", box(b"uuid", bytes(16) + box(b"CMT1", EXIF)))
    + box(b"uuid", XMP_UUID + XMP),
}


@pytest.mark.parametrize("name", WITH_ALL_THREE | WITHOUT_IPTC)
def test_every_format_gives_its_facts(name):
    assert facts((WITH_ALL_THREE | WITHOUT_IPTC)[name]) == NOTHING | {
        "taken_at": "2019-07-04T10:00:00",
        "camera": "Cam X",
        "keywords": ["boat", "Zürich"],
        "caption": "At the lake" if name in WITH_ALL_THREE else None,
    }


@pytest.mark.parametrize("name", WITH_ALL_THREE | WITHOUT_IPTC)
def test_damage_never_raises_or_leaves_bad_text(name):
    whole, chance = (WITH_ALL_THREE | WITHOUT_IPTC)[name], np.random.default_rng(0)
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[chance.integers(-900, 900, 8) % len(data)] = chance.choice([0, 0xED, 0xFF, 0x3C], 8)
        stored = FACTS.encode(Frame(np.zeros((1, 1, 3), np.uint8), data.tobytes()))
        assert json.loads(stored).keys() == {"bytes", *NOTHING}
        assert b"\\u0000" not in stored


@pytest.mark.parametrize(
    "data", [b"", b"text", b"\xff\xd8\xff", encode(scene()), encode(scene(), "BMP")], ids=len
)
def test_a_file_that_says_nothing(data):
    assert facts(data) == NOTHING


def test_facts_are_read_again_with_a_new_reading():
    assert FACTS.version.endswith(READING)


def test_the_camera_wins_on_what_it_knows_and_the_editor_on_the_rest():
    from_camera = exif(
        DateTimeOriginal="2019:07:04 10:00:00", LensModel="50mm", Artist="Owner", ImageDescription="Old"
    )
    older = iptc(
        (55, b"20010203"), (60, b"040506+0100"), (80, b"Agency"), (120, b"Older"), (25, b"BOAT"), (25, b"sea")
    )
    translations = '<rdf:li xml:lang="de">Neu</rdf:li><rdf:li xml:lang="x-default">New</rdf:li>'
    edited = xmp(
        f"<d:description><rdf:Alt>{translations}</rdf:Alt></d:description>"
        + listed("d:creator", "Studio A", "Studio B")
        + listed("d:subject", "boat"),
        'ps:DateCreated="2020-01-02T03:04:05.67-08:00" aux:Lens="Zoom"',
    )
    columns = "taken_at", "lens", "creator", "caption", "keywords"
    for data, *expected in [
        (
            jpeg(from_camera, older, edited),
            "2019-07-04T10:00:00",
            "50mm",
            "Studio A; Studio B",
            "New",
            ["boat", "sea"],
        ),
        (
            jpeg(b"", older, edited),
            "2020-01-02T03:04:05",
            "Zoom",
            "Studio A; Studio B",
            "New",
            ["boat", "sea"],
        ),
        (jpeg(b"", older), "2001-02-03T04:05:06", None, "Agency", "Older", ["BOAT", "sea"]),
        (jpeg(from_camera), "2019-07-04T10:00:00", "50mm", "Owner", "Old", None),
    ]:
        assert [facts(data)[column] for column in columns] == expected


@pytest.mark.parametrize(
    ("stated", "taken_at"),
    [
        ("2019:07:04 10:00:00\0\0junk", "2019-07-04T10:00:00"),
        ("2019/07/04 10:00", "2019-07-04T10:00:00"),
        ("2019:07:04   :  :  ", "2019-07-04T00:00:00"),
        ("1970", "1970-01-01T00:00:00"),
        ("0000:00:00 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("2019:02:30 10:00:00", None),
        ("2019:07:04 99:00:00", None),
        ("1970:01:01 00:00:00", None),
        ("9999:12:31 23:59:59", None),
        ("1562234400", None),
    ],
)
def test_dates(stated, taken_at):
    assert facts(jpeg(exif(DateTimeOriginal=stated)))["taken_at"] == taken_at


def test_junk_gives_way_to_the_next_source_but_never_to_the_time_of_the_last_edit():
    dates = {"DateTimeOriginal": "0000:00:00 00:00:00", "DateTime": "2024:01:01 10:00:00"}
    assert facts(jpeg(exif(**dates)))["taken_at"] is None
    assert (
        facts(jpeg(exif(**dates, DateTimeDigitized="2019:07:04 10:00:00")))["taken_at"]
        == "2019-07-04T10:00:00"
    )


@pytest.mark.parametrize(
    "text",
    ["OLYMPUS DIGITAL CAMERA         ", "SONY DSC", "DCIM\\100GOPRO", "default", "Cam X", "  ", "\0\0"],
)
def test_boilerplate_is_no_caption(text):
    assert facts(jpeg(exif(Model="Cam X", ImageDescription=text)))["caption"] is None


@pytest.mark.parametrize("text", ["My first digital camera", "Two\nlines", "❤️", "2019", "<b>=1+1</b>"])
def test_a_caption_is_kept_as_written(text):
    assert facts(jpeg(exif(ImageDescription=text.encode())))["caption"] == text


@pytest.mark.parametrize("text", ["----", "0.0 mm f/0.0", "Unknown", "\0old lens"])
def test_a_placeholder_is_no_lens(text):
    assert facts(jpeg(exif(LensModel=text)))["lens"] is None


@pytest.mark.parametrize(
    "stored",
    [
        "Café “Süd”".encode(),
        "Café “Süd”".encode("cp1252"),
        "Café “Süd”é".encode()[:-1],
        "Cafe\u0301 “Süd”".encode(),
    ],
)
def test_old_and_new_encodings(stored):
    assert facts(jpeg(iptc=iptc((120, stored)) + b"junk after it"))["caption"] == "Café “Süd”"
    assert facts(jpeg(exif(Artist=stored)))["creator"] == "Café “Süd”"


def test_the_tags_of_windows():
    texts = {"XPKeywords": "boat;海\0", "XPAuthor": "Studio\0", "XPComment": "Half \ud83d a pair\0"}
    block = exif(**{name: text.encode("utf-16-le", "surrogatepass") for name, text in texts.items()})
    assert facts(jpeg(block)) == NOTHING | {
        "keywords": ["boat", "海"],
        "creator": "Studio",
        "caption": "Half  a pair",
    }


def test_each_level_of_a_hierarchy_is_a_keyword():
    packet = xmp(
        listed("d:subject", "AC/DC", "Owl", " ")
        + listed("lr:hierarchicalSubject", "Animals|Birds|owl")
        + listed("digiKam:TagsList", "Events/Fair")
    )
    assert facts(jpeg(xmp=packet))["keywords"] == ["AC/DC", "Owl", "Animals", "Birds", "Events", "Fair"]


def test_a_huge_packet_is_read_and_its_facts_are_bounded():
    history = listed("ps:DocumentAncestors", *["0123456789abcdef" * 4] * 20_000)
    words = listed("d:subject", *(f"{n} {'x' * 300}" for n in range(1000)))
    found = facts(png_with(png_xmp(xmp(history + words + listed("d:description", "y" * 100_000)))))
    assert (len(found["keywords"]), len(found["keywords"][0]), len(found["caption"])) == (200, 200, 2000)


def test_entities_are_never_expanded():
    levels = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    doctype = f'<!DOCTYPE x [<!ENTITY e0 "ha">{levels}]>'.encode()
    packet = doctype + xmp(
        listed("d:subject", "boat") + listed("d:description", "&e1;") + listed("d:creator", "&e9;")
    )
    assert facts(jpeg(EXIF, xmp=packet)) == facts(jpeg(EXIF)) | {"keywords": ["boat"]}


def test_a_bad_block_spoils_no_other():
    assert facts(jpeg(b"junk", IPTC, XMP[:90]))["caption"] == "At the lake"


def test_location_is_never_read():
    block = Image.Exif()
    block.get_ifd(IFD.GPSInfo).update({1: "N", 2: (47.0, 22.0, 0.0), 29: "2019:07:04"})
    packet = xmp(attributes='exif:GPSLatitude="47,22N" ps:City="Zurich"')
    assert facts(jpeg(block.tobytes()[6:], iptc((90, b"Zurich")), packet)) == NOTHING
