"""Bytes to vectors. Pure functions: no database, no HTTP."""
