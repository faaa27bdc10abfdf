"""Long work as a generator: it yields its progress from 0 to 1, and returns its result."""

from collections.abc import Generator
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


def finish(job: Job[T]) -> T:
    while True:
        try:
            next(job)
        except StopIteration as done:
            return done.value
