"""Tables of the folders that were added, and of the files that scans have seen in them."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from app.store.tables.columns import ImageId, Moment, required, schema


def _stamp() -> list[Column[Any]]:
    return [required(name, BigInteger) for name in ("size", "modified_ns", "changed_ns", "inode")]


folders = Table(
    "folders",
    schema,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("path", LargeBinary, unique=True),  # A path need not be UTF-8.
    required("in_place", Boolean),  # Of a folder that is only copied from, just the exclusions matter.
    required("exclude", JSON),
    Column("scanned_at", Moment),  # This is when the last whole scan that ran to its end began.
    Column("seen_by", Text),  # These are the last host that found files in the folder, and when it did.
    Column("seen_at", Moment),
    required("requests", Integer),  # These count the scans asked for, and those done since.
    required("requests_met", Integer),
)
# A path may have several rows, since a picture whose file was replaced can turn up again elsewhere.
sources = Table(
    "sources",
    schema,
    Column("path", LargeBinary, primary_key=True),
    Column("sha256", Text, primary_key=True, index=True),
    required("name", Text),
    # However an image is removed, its rows stay without it, and keep later scans from bringing it back.
    Column("image_id", ImageId, ForeignKey("images.id", ondelete="SET NULL"), index=True),
    # A file that was only copied from needs no such care, so its row goes with the image.
    Column("copy_id", ImageId, ForeignKey("images.id", ondelete="CASCADE"), index=True),
    required("state", Text),
    *_stamp(),
    Index(None, "size"),
)
refused_files = Table(
    "refused_files",
    schema,
    Column("path", LargeBinary, primary_key=True),
    required("reading", Text),
    required("kind", Text),
    Column("reason", Text),  # It is null for a file that needs no attention.
    *_stamp(),
)
