"""Scores, scorers and audits."""
