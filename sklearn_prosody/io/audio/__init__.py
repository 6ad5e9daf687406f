"""Opening sound, from a file or from memory."""
