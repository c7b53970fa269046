"""The names that a feature of the user's own may take."""

from collections.abc import Iterable

from features.descriptor import Feature

PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
RULE = (
    "A name has up to 64 letters, digits, dots, dashes and underscores, and begins with a letter or a digit."
)
MOST_VALUES = 4096
NPZ_ARRAYS = ("ids", "names", "keys", "tags", "metadata", "files", "features", "weights")
"""The arrays that an exported .npz holds beside the matrices, each of which is named after its feature."""


def reserved_names(built_in: Iterable[Feature]) -> set[str]:
    return {*(feature.name for feature in built_in), "semantic", *NPZ_ARRAYS}
