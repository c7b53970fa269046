"""The table that ties a database to its store of files."""

from sqlalchemy import Column, Table, Text

from app.store.tables.columns import TRANSIENT, schema

# This has one row once a store has been marked, and that store holds the same token.
store_mark = Table("store_mark", schema, Column("token", Text, primary_key=True), info=TRANSIENT)
