"""Jobs that stop between their stages, so that several can go through each stage together.

On a sentence, fetching a stage's code into the processor takes about as long as running it.
"""

from collections.abc import Generator, Iterable
from typing import Any, TypeAlias

from .._utils.types import Result

Stages: TypeAlias = Generator[None, None, Result]


def in_step(jobs: Iterable[Stages[Result]]) -> list[Result]:
    """Run the first stage of every job, then the second, and so on. Return their results."""
    waiting = dict(enumerate(jobs))
    results: list[Any] = [None] * len(waiting)
    while waiting:
        for number, job in list(waiting.items()):
            try:
                next(job)
            except StopIteration as end:
                results[number] = end.value
                del waiting[number]
    return results
