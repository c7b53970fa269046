"""The exact nearest-neighbour search, under weights that change with every query."""
