"""The two papers' experiments, redone on our recordings."""
