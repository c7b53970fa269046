"""Groups of copies of one picture."""
