"""Transformers from segment tables to contours, windows and coefficients."""
