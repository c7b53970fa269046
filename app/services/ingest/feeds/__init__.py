"""Feeds: files of rows that a collection follows. `syncing.sync` reads one, plans, and applies the plan."""
