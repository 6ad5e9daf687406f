"""Scores and scorers, and finding the parts of a fitted model that they need."""
