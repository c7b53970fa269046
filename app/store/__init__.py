"""Tables, image files and revisions."""
