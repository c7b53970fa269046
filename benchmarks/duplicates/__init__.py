"""Duplicate groups: what they find, what they keep apart, and what floods cost."""
