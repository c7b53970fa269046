"""Searches, and the feedback sessions that refine them."""
