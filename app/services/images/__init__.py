"""Stored images: listing, editing, removing and exporting them."""
