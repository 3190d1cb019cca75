"""Numbers as they were typed. Ansible's YAML reads the token 0123456 as 42798, and the version 1.10 as 1.1."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Mapping
from typing import Any, Callable

from . import _yaml
from ._errors import InvalidValue

try:
    from ansible._internal._datatag._tags import Origin
except ImportError:  # ansible-core 2.18 does not record where a number stands
    Origin = None

_NUMBER = re.compile(r"(?:&\S+\s+)?([-+.\d][\w.:+-]*(?<!:))")


class Spelling:
    def __init__(self, read: Callable[[str], str]) -> None:
        self._lines = functools.cache(lambda path: read(path).split("\n"))

    def restore(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self.restore(key): self.restore(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.restore, value))
        origin = Origin.get_tag(value) if Origin and isinstance(value, (int, float)) else None
        if origin and origin.path and origin.line_num and origin.col_num:
            # What stands there may also be a template that gave the number.
            with contextlib.suppress(OSError, UnicodeError, IndexError, InvalidValue):
                typed = _NUMBER.match(self._lines(origin.path)[origin.line_num - 1], origin.col_num - 1)
                if typed and _yaml.load(typed[1]) == value:
                    return _yaml.as_typed(value, typed[1])
        return value
