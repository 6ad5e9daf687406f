"""Whether a nuisance can still be read from features."""
