"""Transformers from segment tables to pitch, contours, windows and coefficients."""
