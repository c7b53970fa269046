"""What a file says about itself: when it was taken, with what, by whom, and of what."""

import json
from datetime import datetime

from PIL.ExifTags import IFD, Base

from features.decode import READING
from features.decode.formats import identify, read_header
from features.descriptor import Record
from features.frame import Frame

FIELDS = ("taken_at", "camera", "lens", "creator", "caption", "keywords")


def read_facts(data: bytes) -> dict[str, object]:
    """The file's size as `bytes`, and each of FIELDS. Absent or junk values are None. Never raises."""
    facts: dict[str, object] = {"bytes": len(data), **dict.fromkeys(FIELDS)}
    try:
        exif = read_header(data, identify(data)).getexif()
        facts["camera"] = exif.get(Base.Model, "").strip("\0 ") or None
        taken = exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal]
        facts["taken_at"] = datetime.strptime(taken, "%Y:%m:%d %H:%M:%S").isoformat()
    except Exception:  # Junk of any kind counts as absent.
        pass
    return facts


def _extract(frame: Frame) -> bytes:
    return json.dumps(read_facts(frame.file)).encode()


FACTS = Record(name="facts", kind="facts", version=f"1.{READING}", label="Facts", extract=_extract)
