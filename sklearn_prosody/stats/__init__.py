"""Whatever returns a verdict: categories, and leakage."""
