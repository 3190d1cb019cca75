"""API objects and chart values as --diff shows them."""

from __future__ import annotations

import contextlib
import hashlib
import re
from typing import Any

from ...module_utils._base import _secrets
from . import _yaml
from ._errors import InvalidValue

# SSSD's file holds the bind password.
_ALSO_SECRET = ("conf", "auth")


def masked(data: Any, secret: bool = False) -> Any:
    if isinstance(data, dict):
        named = _secrets.is_key(data.get("name", ""))
        of_secret = ("data", "stringData") if data.get("kind") == "Secret" else ("value",) if named else ()
        return {
            key: masked(_opened(key, own), secret or _secrets.is_key(key) or key in (*of_secret, *_ALSO_SECRET))
            for key, own in data.items()
        }
    if isinstance(data, list):
        return [masked(item, secret) for item in data]
    if not isinstance(data, str):
        return _secrets.HIDDEN if secret and not isinstance(data, bool) else data
    return _secrets.HIDDEN if secret else "\n".join(map(_line, _secrets.blanked(data).split("\n")))


def _opened(key: object, value: Any) -> Any:
    """A HelmChart holds its values as text, and may hold the whole chart."""
    if key == "chartContent":
        return f"<a chart, sha256 {hashlib.sha256(str(value).encode()).hexdigest()[:12]}>"
    if key == "valuesContent" and isinstance(value, str):
        with contextlib.suppress(InvalidValue):
            return _yaml.map_as_go_reads(value)
        return _secrets.HIDDEN
    return value


def _line(line: str) -> str:
    """Of a config file that an object holds."""
    setting = re.fullmatch(r"""(\s*["']?([\w.-]+)["']?\s*[:=]\s*)\S.*""", line)
    if setting and _secrets.is_key(setting[2]):
        return setting[1] + _secrets.HIDDEN
    return _secrets.blanked(line, *_secrets.within(line.strip()))


def diff(title: str, before: list[Any], after: list[Any]) -> list[dict[str, str]]:
    """Between two lists of documents. A change of secrets alone is named, since it cannot be shown."""
    if before == after:
        return []
    old, new = (_yaml.dump(*masked(side)) for side in (before, after))
    new += "# A secret value changes.\n" if old == new else ""
    return [{"before": old, "after": new, "before_header": title, "after_header": title}]
