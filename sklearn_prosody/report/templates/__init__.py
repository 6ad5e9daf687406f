"""The report of ``templates``."""
