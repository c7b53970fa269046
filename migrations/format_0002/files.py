"""The store of files gets a mark. The first process that finds the collection's files there makes it."""

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import primary_key, required


def upgrade() -> None:
    op.create_table("store_mark", required("token", sa.Text), primary_key("store_mark", "token"))
