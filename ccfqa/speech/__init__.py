"""Speech, from values to values: decoding, refinement, recognition and the verdict."""
