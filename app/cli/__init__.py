"""The same functions from a terminal."""
