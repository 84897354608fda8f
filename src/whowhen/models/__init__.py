"""Statistical models and networks."""
