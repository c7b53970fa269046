"""Originals and their rows as one ZIP file, which is sent while it is made."""

import io
from collections.abc import Iterator, Sequence
from zipfile import ZIP64_LIMIT, ZipFile, ZipInfo

from app.errors import OriginalMissing
from app.services.file_store import FileStore
from app.services.images.export.originals import file_names
from app.services.images.export.rows import write_csv
from app.store.images import Image

ROWS = "images.csv"


class _Outflow(io.RawIOBase):
    """It cannot seek, so ZipFile never goes back to what has been taken from it."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken


def zipped(files: FileStore, found: Sequence[Image]) -> Iterator[bytes]:
    """The archive in pieces. An image whose original is absent has a row with no file."""
    outflow = _Outflow()
    names: list[str] = []
    taken: set[str] = set()  # These are case-folded, since many file systems ignore letter case.
    with ZipFile(outflow, "w") as archive:
        for image in found:
            try:
                size, chunks = files.stream(image)
            except OriginalMissing:
                names.append("")
                continue
            name = next(name for name in file_names(image) if name.casefold() not in taken)
            names.append(name)
            taken.add(name.casefold())
            entry = ZipInfo(name, image.created_at.timetuple()[:6])
            with archive.open(entry, "w", force_zip64=size > ZIP64_LIMIT // 2) as member:
                for chunk in chunks:
                    member.write(chunk)
                    yield outflow.take()
        rows = io.BytesIO()
        write_csv(rows, found, names)
        archive.writestr(ROWS, rows.getvalue())
    yield outflow.take()
