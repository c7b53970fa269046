"""Features of the thing that a picture shows, apart from its background."""
