"""The one exception that helpers raise."""

from __future__ import annotations

from typing import Any


class KubemeshError(Exception):
    """A failure whose message is written for the user. `details` join the module's result."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details
