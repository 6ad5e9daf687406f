"""The report of ``compare``."""
