"""Prefect tasks: a stage each."""
