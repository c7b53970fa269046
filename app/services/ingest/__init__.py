"""Ways for pictures to enter the collection."""
