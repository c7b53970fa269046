"""Tables of duplicate groups."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Table, Text

from app.store.tables.columns import TRANSIENT, ImageId, of_image, required, schema

# An image has a row here once it has been compared, even if it stands alone.
copies = Table(
    "copies",
    schema,
    of_image(primary_key=True),
    # This is the image that it was proved against, or itself. Deleting that image puts it back in the queue.
    Column("leader_id", ImageId, ForeignKey("images.id", ondelete="SET NULL"), index=True),
    required("sha256", Text),  # These are the bytes that were compared.
    required("size", BigInteger),
    required("pixels", Double),  # They compare only within a group, where they leave out any frame.
    required("unread", Boolean),  # A proof needed the original while it was absent.
    required("revision", BigInteger, index=True),
    Index(None, "sha256", "leader_id"),
)
# This has at most one row: every change up to its revision has been compared.
copies_progress = Table(
    "copies_progress",
    schema,
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    info=TRANSIENT,
)
