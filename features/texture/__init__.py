"""Features of texture."""
