"""Bounded waiting."""

from __future__ import annotations

import time
from typing import Callable, TypeVar

from ._errors import KubemeshError

T = TypeVar("T")


def poll(look: Callable[[], T], done: Callable[[T], bool], timeout: float, interval: float = 2) -> T:
    """Look until `done` or the time is up, at least once, and return what was last seen.

    An error counts as "not yet", since the API comes and goes; one from the last look is raised.
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            seen = look()
        except KubemeshError:
            if time.monotonic() >= deadline:
                raise
        else:
            if done(seen) or time.monotonic() >= deadline:
                return seen
        time.sleep(max(0.0, min(interval, deadline - time.monotonic())))


def until_clear(problems: Callable[[], list[str]], timeout: float, interval: float = 2) -> list[str]:
    """Wait for `problems` to find none, and return those that remain."""
    return poll(problems, lambda found: not found, timeout, interval)


def retry(action: Callable[[], T], timeout: float = 30) -> T:
    """Repeat an idempotent action until it raises no error."""
    return poll(action, lambda __: True, timeout)
