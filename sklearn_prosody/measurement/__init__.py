"""Named features of whole recordings and of their segments."""
