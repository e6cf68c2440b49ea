"""Text, from values to values: selection, translation, checks and duplicates."""
