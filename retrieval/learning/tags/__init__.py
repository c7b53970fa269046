"""Learning a tag from its images and its refusals."""
