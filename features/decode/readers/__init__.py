"""A reader for each format. Each gives the pixels as they are stored, and says how to show them."""
