"""Bounded waiting."""

from __future__ import annotations

import contextlib
import time
from typing import Callable, TypeVar

from ._errors import KubemeshError

T = TypeVar("T")


def poll(
    look: Callable[[], T],
    done: Callable[[T], bool],
    timeout: float,
    interval: float = 2,
    give_up: Callable[[], bool] = lambda: False,
) -> T:
    """Look until `done` or the time is up, at least once, and return what was last seen.

    An error counts as "not yet", since the API comes and goes; one from the last look is raised. `give_up` is asked
    after each look in vain, and ends the wait as the time would.
    """
    deadline = time.monotonic() + timeout

    def is_over() -> bool:
        with contextlib.suppress(KubemeshError):
            return time.monotonic() >= deadline or give_up()
        return False

    while True:
        try:
            seen = look()
        except KubemeshError:
            if is_over():
                raise
        else:
            if done(seen) or is_over():
                return seen
        time.sleep(max(0.0, min(interval, deadline - time.monotonic())))


def until_clear(
    problems: Callable[[], list[str]], timeout: float, interval: float = 2, give_up: Callable[[], bool] = lambda: False
) -> list[str]:
    """Wait for `problems` to find none, and return those that remain."""
    return poll(problems, lambda found: not found, timeout, interval, give_up)


def retry(action: Callable[[], T], timeout: float = 30, give_up: Callable[[], bool] = lambda: False) -> T:
    """Repeat an idempotent action until it raises no error."""
    return poll(action, lambda __: True, timeout, give_up=give_up)
