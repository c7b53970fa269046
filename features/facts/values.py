"""Stated texts made fit to store and show, and told from the junk that cameras and programs leave."""

import re
import unicodedata
from datetime import datetime

UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
PLACEHOLDER = re.compile(
    r"unknown( lens| \(.*)?|none|n/?a|\(?null\)?|default|[\W0_]*(mm[\W0f]*)?", re.IGNORECASE
)
BOILERPLATE = re.compile(
    r"""
    ((olympus|sanyo|(konica\ )?minolta|samsung|kodak|ge|benq|vivitar)\ )?digital\ (still\ )?(camera|image)
    | (sony|minolta)\ dsc | samsung(\ csc|\ camera\ pictures)? | exif_?jpeg\w* | dcf\ 1\.0 | my\ beautiful\ picture
    | <(samsung|kenox|digimax|vluu)\b.*> | dcim[\\/].* | created\ with\ (the\ )?gimp | lead\ technologies\ inc.*
    | (cof|dav|sdr|mde|ptr|rbt|rhdr|nor|edf|btf|bty|smart|oznor\w*)  # Huawei's shooting modes
    | \{"shape":.* | imagej=.* | <\?xml.*  # Programs that keep their own notes in a TIFF's description
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
MOMENT = re.compile(
    r"\s*(\d{4})(?:[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[T\s]+(\d\d?)[:.](\d\d)(?:[:.](\d\d))?)?)?)?(?![\d:])",
    re.ASCII,
)
YEARS = range(1820, 2100)
UNSET_CLOCKS = ("1904-01-01T00:00:00", "1970-01-01T00:00:00", "1980-01-01T00:00:00")


def line(text: str, length: int) -> str:
    """One line of at most `length` characters, with single spaces."""
    return " ".join(_printable(text).split())[:length].rstrip()


def name(text: str, length: int) -> str | None:
    """The name of a camera, a lens or a person."""
    text = line(text, length)
    return None if PLACEHOLDER.fullmatch(text) else text


def caption(text: str, camera: str | None, length: int) -> str | None:
    """A caption keeps its lines. It may be made of symbols alone, such as emoji."""
    text = "\n".join(_printable(text).strip().splitlines())[:length].rstrip()
    is_placeholder = text.isascii() and PLACEHOLDER.fullmatch(text)
    return None if is_placeholder or text == camera or BOILERPLATE.fullmatch(text) else text


def moment(text: str) -> str | None:
    """A date and time in ISO 8601, less any time zone. A year, month or day stands for its first second."""
    if not (parts := MOMENT.match(text)):
        return None
    year, month, day = (int(part) for part in parts.groups("1")[:3])
    hour, minute, second = (int(part) for part in parts.groups("0")[3:])
    try:
        stated = datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:
        return None
    has_time = parts[4] is not None
    return None if year not in YEARS or (has_time and stated in UNSET_CLOCKS) else stated


def _printable(text: str) -> str:
    """A NUL ends the text, since cameras leave old bytes in the padding behind it."""
    return unicodedata.normalize("NFC", UNPRINTABLE.sub("", text.partition("\0")[0]))
