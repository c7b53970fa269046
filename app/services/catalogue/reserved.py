"""Names that no feature may take."""

NPZ_ARRAYS = ("ids", "names", "keys", "tags", "metadata", "files", "features", "weights")
"""The arrays that an exported .npz holds beside the matrices, each of which is named after its feature."""
