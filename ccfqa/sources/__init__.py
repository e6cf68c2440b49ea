"""Source files, whatever their format, as a stream of candidates and drops."""
