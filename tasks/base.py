"""What all our tasks have in common."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")


def stage(name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """The ledger knows what is done, so Prefect neither caches nor stores a result."""
    return lambda function: Task(
        function, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False
    )
