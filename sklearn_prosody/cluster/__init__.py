"""Estimators that group contours into templates."""
