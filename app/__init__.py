"""The service: HTTP, the command line, the page and storage."""
