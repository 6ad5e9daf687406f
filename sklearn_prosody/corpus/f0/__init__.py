"""Tables of F0 that was measured elsewhere."""
