"""Annotations and pitch files, in each of their formats."""
