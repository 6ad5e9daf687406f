"""Whether contours fall into categories, and how well clusters hold."""
