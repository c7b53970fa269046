"""Looking after a collection: background work, backups, checks and status."""
