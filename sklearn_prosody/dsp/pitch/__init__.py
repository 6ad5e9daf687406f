"""The insides of the pitch trackers."""
