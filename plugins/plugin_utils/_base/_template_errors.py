"""Why a variable cannot be evaluated. A password with braces in it reads as a template, whose error quotes it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base import _secrets

_UNSAFE = "If text in it holds {{, {% or {#, as a password may, put !unsafe before that text."


def explain(message: str, written: Any, secret: bool) -> str:
    if undefined := re.search(r"'(\w+)' is undefined", message):
        if any(re.search(rf"\b{undefined[1]}\b", text) for text in _meant_as_templates(written, secret)):
            return undefined[0]
        return f"it uses an undefined variable. {_UNSAFE}"
    if re.search("(?i)syntax error|template error|undefined", message):
        return f"it holds a template that is not valid, or that uses something undefined. {_UNSAFE}"
    return message


def _meant_as_templates(written: Any, secret: bool) -> Iterator[str]:
    """In a secret, only text that is one expression from end to end."""
    if isinstance(written, Mapping):
        for key, item in written.items():
            yield from _meant_as_templates(item, secret or _secrets.is_key(key))
    elif isinstance(written, list):
        for item in written:
            yield from _meant_as_templates(item, secret)
    elif isinstance(written, str):
        whole = re.fullmatch(r"\s*\{\{((?!\{\{).)*\}\}\s*", written, re.S)
        if whole or not (secret or _secrets.holds_any(written)):
            yield written
