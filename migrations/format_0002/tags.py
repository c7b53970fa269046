"""Tags remember the images that were refused for them."""


def upgrade() -> None:
    pass
