"""Learning from examples: relevance feedback and classifiers."""
