"""Directories of tags, of which TIFF, most RAW files and EXIF are made."""

import io

from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

__all__ = ["Directory", "directory", "numbers"]

BIG_TIFF = b"II+\0"


def directory(data: bytes, offset: int | None = None) -> Directory:
    """The directory at an offset, or else the first. It holds as many tags as could be read."""
    if data.startswith(BIG_TIFF):
        header = data[:16]
    else:  # Olympus and Panasonic put a mark of their own in place of TIFF's number 42.
        header = (b"II*\0" if data.startswith(b"II") else b"MM\0*") + data[4:8]
    tags = Directory(header)
    file = io.BytesIO(data)
    file.seek(tags.next if offset is None else offset)
    tags.load(file)
    return tags


def numbers(tags: Directory, tag: int) -> tuple[int, ...]:
    """A tag's whole numbers, be there one, many or none."""
    value = tags.get(tag)
    return tuple(item for item in (value if isinstance(value, tuple) else [value]) if isinstance(item, int))
