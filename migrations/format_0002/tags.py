"""Tags remember the images that were refused for them."""

import sqlalchemy as sa
from alembic import op

from migrations.format_0002.columns import IMAGE_ID, deleted_with, primary_key, required


def upgrade() -> None:
    op.create_table(
        "refused_tags",
        required("tag", sa.Text),
        required("image_id", IMAGE_ID),
        primary_key("refused_tags", "tag", "image_id"),
        deleted_with("refused_tags", "image_id", "images.id"),
    )
    op.create_index("refused_tags_image_id_idx", "refused_tags", ["image_id"])
