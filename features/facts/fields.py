"""Where each fact is looked for, and which source wins."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from features.decode.errors import ignore_pillow_warnings
from features.facts import values
from features.facts.blocks import metadata_blocks

# The camera writes EXIF, so that comes first for what the camera knows. People write the rest in editors,
# which keep XMP up to date, IPTC less surely, and EXIF least.
TAKEN_AT = (
    "EXIF DateTimeOriginal",
    "XMP exif:DateTimeOriginal",
    "XMP photoshop:DateCreated",
    "IPTC Created",
    "EXIF DateTimeDigitized",
    "XMP xmp:CreateDate",
)
CAMERA = ("EXIF Model", "XMP tiff:Model", "EXIF UniqueCameraModel")
LENS = ("EXIF LensModel", "XMP exifEX:LensModel", "XMP aux:Lens")
CREATOR = ("XMP dc:creator", "IPTC By-line", "EXIF Artist", "EXIF XPAuthor")
CAPTION = (
    "XMP dc:description",
    "IPTC Caption",
    "EXIF ImageDescription",
    "EXIF XPComment",
    "XMP dc:title",
    "EXIF XPTitle",
)
KEYWORDS = {
    "XMP dc:subject": "|",
    "XMP lr:hierarchicalSubject": "|",
    "XMP digiKam:TagsList": "/|",
    "XMP MicrosoftPhoto:LastKeywordXMP": "/|",
    "IPTC Keywords": "|",
    "EXIF XPKeywords": ";|",
}
"""Keywords are gathered from all of these. Each has the characters that part its words, or its levels."""

MAX_NAME_LENGTH = 200
MAX_CAPTION_LENGTH = 2000
MAX_KEYWORDS = 200
MAX_STATEMENTS = 10_000
"""From one block of metadata."""


class Facts(TypedDict):
    bytes: int
    taken_at: str | None
    """Such as 2019-07-04T10:00:00, with no time zone."""
    camera: str | None
    lens: str | None
    creator: str | None
    caption: str | None
    keywords: list[str] | None


def read_facts(data: bytes) -> Facts:
    """The facts in a file of any format. Absent or junk values are None. Never raises."""
    stated = _statements(data)

    def first(sources: Iterable[str], clean: Callable[[str], str | None]) -> str | None:
        return next(filter(None, (clean(text) for source in sources for text in stated[source])), None)

    camera = first(CAMERA, _name)
    return Facts(
        bytes=len(data),
        taken_at=first(TAKEN_AT, values.moment),
        camera=camera,
        lens=first(LENS, _name),
        creator=next(filter(None, (_creators(stated[source]) for source in CREATOR)), None),
        caption=first(CAPTION, lambda text: values.caption(text, camera, MAX_CAPTION_LENGTH)),
        keywords=_distinct(_keywords(stated), MAX_KEYWORDS) or None,
    )


def _statements(data: bytes) -> defaultdict[str, list[str]]:
    """The texts in a file, by source. Damage ends the reading of one block, and keeps what came before."""
    ignore_pillow_warnings()
    stated: defaultdict[str, list[str]] = defaultdict(list)
    with suppress(Exception):
        for parse, block in metadata_blocks(data):
            with suppress(Exception):
                for _, (source, text) in zip(range(MAX_STATEMENTS), parse(block), strict=False):
                    stated[source].append(text[: 2 * MAX_CAPTION_LENGTH])
    return stated


def _name(text: str) -> str | None:
    return values.name(text, MAX_NAME_LENGTH)


def _creators(texts: list[str]) -> str:
    return "; ".join(_distinct(map(_name, texts), MAX_KEYWORDS))[:MAX_NAME_LENGTH]


def _keywords(stated: defaultdict[str, list[str]]) -> Iterator[str]:
    for source, separators in KEYWORDS.items():
        for text in stated[source]:
            for word in text.replace(separators[0], "|").split("|", MAX_KEYWORDS):
                yield values.line(word, MAX_NAME_LENGTH)


def _distinct(texts: Iterable[str | None], most: int) -> list[str]:
    """The first spelling of each text, whatever its letter case."""
    spellings: dict[str, str] = {}
    for text in filter(None, texts):
        spellings.setdefault(text.casefold(), text)
        if len(spellings) == most:
            break
    return list(spellings.values())
