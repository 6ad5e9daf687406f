"""The segment table, its tracks, and the one speaker reference."""
