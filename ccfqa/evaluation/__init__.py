"""Asking a model a benchmark's questions, and scoring what it says."""
