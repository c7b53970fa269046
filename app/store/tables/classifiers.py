"""The table of classifiers."""

from sqlalchemy import JSON, Column, Table, Text

from app.store.tables.columns import required, schema

classifiers = Table(
    "classifiers", schema, Column("name", Text, primary_key=True), required("definition", JSON)
)
