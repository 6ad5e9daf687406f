"""The page on which a listener corrects tokens."""
