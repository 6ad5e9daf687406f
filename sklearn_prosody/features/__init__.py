"""Named measures of recordings and of their segments: features, prominence and voice quality."""
