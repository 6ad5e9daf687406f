"""Selecting and correcting the rows of a segment table."""
