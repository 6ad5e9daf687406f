"""Building the segment table."""
