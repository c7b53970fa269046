"""Vectors to rankings. Arrays in, arrays out: no pixels, no database, no HTTP."""
