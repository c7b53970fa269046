"""Tables of duplicate groups."""
