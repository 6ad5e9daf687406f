"""Clusterers of contours, and the choice of how many clusters."""
