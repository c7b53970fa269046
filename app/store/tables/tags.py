"""Tables of what users have taught their tags."""

from sqlalchemy import Column, Table, Text

from app.store.tables.columns import of_image, schema

# An image's tags are in its own row. These are the tags that the user has said it does not deserve.
refused_tags = Table(
    "refused_tags",
    schema,
    Column("tag", Text, primary_key=True),
    of_image(primary_key=True, index=True),
)
