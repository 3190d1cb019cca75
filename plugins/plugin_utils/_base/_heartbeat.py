"""A line now and then while a task runs, since Ansible prints nothing until it ends."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from ansible.utils.display import Display

from ...module_utils._base._data import Vars

INTERVAL = 30


def _duration(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


@contextlib.contextmanager
def during(task: Any, task_vars: Vars) -> Iterator[None]:
    """On stderr, so that a callback that prints JSON stays readable."""
    done = threading.Event()
    what = f"[{task_vars.get('inventory_hostname')}] {task.name or task.action}"
    limit = str(task.args.get("timeout") or task.args.get("wait_timeout") or "")
    of_limit = f" of at most {_duration(int(limit))}" if limit.isdigit() else ""

    def beat() -> None:
        elapsed = 0.0
        while not done.wait(INTERVAL):
            elapsed += INTERVAL
            Display().display(f"waiting: {what} ({_duration(elapsed)}{of_limit})", stderr=True)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
