"""One file in or out."""
