"""Whatever returns a verdict: categories, conditions and leakage."""
