"""Tables of what users have taught their tags."""
