"""Prefect flows: the order of steps, waiting and concurrency."""
