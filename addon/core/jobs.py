"""Long work as a generator: it yields its progress from 0 to 1, and returns its result."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
Job = Generator[float, None, T]


def within(job: Job[T], start: float, end: float) -> Job[T]:
    """The job as one stretch of a longer one."""
    with closing(job):  # so that a job which is stopped can tidy up
        while True:
            try:
                yield start + (end - start) * next(job)
            except StopIteration as done:
                return done.value


def in_batches(work: Callable[[slice], T], count: int, size: int) -> Job[list[T]]:
    """Its results for so many rows, `size` at a time. With no rows it is still done once."""
    found = []
    for first in range(0, count or 1, size):
        yield first / (count or 1)
        found.append(work(slice(first, first + size)))
    return found


def finish(job: Job[T]) -> T:
    while True:
        try:
            next(job)
        except StopIteration as done:
            return done.value
