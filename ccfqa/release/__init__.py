"""Releases: their layout, writing one, and verifying one from its folder alone."""
