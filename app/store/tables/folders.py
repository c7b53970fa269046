"""Tables of the files that scans have seen."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table

from app.store.tables.columns import of_image, required, schema

sources = Table(
    "sources",
    schema,
    Column("path", LargeBinary, primary_key=True),  # A path need not be UTF-8.
    of_image(index=True),
    required("size", BigInteger),
    required("modified_ns", BigInteger),
)
