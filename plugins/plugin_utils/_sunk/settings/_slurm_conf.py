"""The user's own keys of slurm.conf, and scripts."""

from __future__ import annotations

import re
from typing import Any

from ....module_utils._base._data import Vars
from ..._base._errors import InvalidValue, closest
from ..._base._local_files import LocalFiles
from ._conf_keys import BY_LOWER, ELSEWHERE, FIXED, NUMBERS

# A ConfigMap holds 1 MiB in all.
_LONGEST_SCRIPT = 128 * 1024


def nearest_key(written: str, cutoff: float = 0.75) -> str | None:
    return BY_LOWER.get(closest(written.lower(), BY_LOWER, cutoff) or "")


def _key(written: str) -> str:
    key = BY_LOWER.get(written.lower())
    if key is None:
        near = nearest_key(written)
        fix = f'Did you mean "{near}"?' if near else "Give a key of a newer Slurm in sunk_chart_values."
        raise InvalidValue(f'has "{written}", on which Slurm would not start. {fix}')
    if key in FIXED or key in ELSEWHERE:
        fix = f"Use {ELSEWHERE[key]}." if key in ELSEWHERE else "Remove it."
        raise InvalidValue(f'has "{written}", which this collection or the chart already sets. {fix}')
    return key


def _value(key: str, written: Any) -> str:
    if isinstance(written, bool):
        return str(int(written)) if key in NUMBERS else "YES" if written else "NO"
    items = written if isinstance(written, list) else [written]
    if any(isinstance(item, (dict, list, float)) for item in items):
        raise InvalidValue(f"has a {key} that is not text, a whole number or a list of them. Put it in quotes.")
    value = ",".join(str(item).strip() for item in items)
    # The chart splits at a semicolon, and slurm.conf has no way to write the others.
    if re.search(r'[\x00-\x1f"#;\\]', value):
        raise InvalidValue(f"has a {key} with a line end, a quote, '#', ';' or a backslash. Remove that character.")
    if key in NUMBERS and not re.fullmatch(r"(?i)\d{1,19}k?|unlimited|infinite", value, re.ASCII):
        raise InvalidValue(f'has a {key} that is "{value}". Use a whole number.')
    return f'"{value}"' if " " in value else value


def parse(written: Vars) -> dict[str, str]:
    """By Slurm's own spelling, each value as it stands in the file."""
    found: dict[str, str] = {}
    for spelled, value in written.items():
        if (key := _key(str(spelled))) in found:
            raise InvalidValue(f'has "{key}" twice, in different case. Keep one.')
        if value not in (None, "", []):
            found[key] = _value(key, value)
    return found


def script(written: Any, local: LocalFiles) -> str:
    """From its text, or from a file on the controller."""
    if not isinstance(written, str):
        raise InvalidValue("is not text. Give a script that starts with #!, or the path of a file on the controller.")
    is_text = "\n" in written.strip() or written.startswith("#!")
    content = (written if is_text else local.read(written.strip())).replace("\r\n", "\n").strip() + "\n"
    if not content.startswith("#!/"):
        raise InvalidValue("has no first line such as #!/bin/sh, so it would not run. Add that line.")
    if len(content.encode()) > _LONGEST_SCRIPT:
        raise InvalidValue(f"is longer than {_LONGEST_SCRIPT // 1024} KiB. Put it on a mount, and call it from there.")
    return content
