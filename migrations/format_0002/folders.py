"""An in-place image records where its original lies."""

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import required


def upgrade() -> None:
    op.add_column("images", sa.Column("path", sa.LargeBinary))
    op.add_column("images", required("missing", sa.Boolean, server_default=sa.false()))
    op.execute(
        "UPDATE images SET path ="
        " (SELECT path FROM sources WHERE image_id = images.id ORDER BY modified_ns DESC LIMIT 1)"
        " WHERE in_place"
    )
