"""Whether conditions differ, and where in the contour."""
