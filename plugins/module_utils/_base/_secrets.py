"""What is secret by its key or by its shape, and text without it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

HIDDEN = "<secret>"

_KEY = re.compile(r"(?i)(passw(or)?d|secret|token|credentials?|(secret|access|private|api|ssh|sops)[-_]?key)$")
# A password ends at the last "@", since people do not encode it.
_SHAPES = (
    re.compile(r"(?P<before>://?[^\s/:@]*:)(?!\d+[/,\s])(\S+)(?=@)"),
    re.compile(r"(?P<before>)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|\Z))", re.S),
    re.compile(r"(?P<before>)(K10[0-9a-f]{64}::[^\s\"']+|AGE-SECRET-KEY-\w+)"),
)
_MANIFEST = re.compile(r"""(?:\b|\\n)kind["']?:\s*["']?Secret\b""")
_DATA = re.compile(r"""(?:\b|\\n)(?:stringData|data)["']?:(.*?)(?=\n\S|"[.,] |\Z)""", re.S)
_SETTING = re.compile(r"-*([\w.-]+)=(.+)", re.S)


def is_key(name: object) -> bool:
    return bool(_KEY.search(str(name)))


def within(value: object, secret: bool = False) -> Iterator[str]:
    """The secret pieces of a value of any form. With `secret`, all of it is."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from within(
                item, secret or is_key(key) or (value.get("kind") == "Secret" and key in ("data", "stringData"))
            )
    elif isinstance(value, list):
        for item in value:
            yield from within(item, secret)
    elif value is not None and not isinstance(value, bool):
        text = str(value)
        setting = _SETTING.fullmatch(text)
        if secret:
            yield text
        elif setting and is_key(setting[1]) and setting[2] not in ("true", "false"):
            yield setting[2]
        yield from (piece for shape in _SHAPES for __, piece in shape.findall(text))
        yield from _data_of_secrets(text)


def _data_of_secrets(text: str) -> list[str]:
    sections = _DATA.findall(text) if _MANIFEST.search(text) else []
    return [word for section in sections for word in re.findall(r"""[^\s{}"',]+""", section) if word[-1] != ":"]


def holds_any(value: object) -> bool:
    return any(within(value))


def blanked(text: str, *known: str) -> str:
    """A message without the known secrets, in whatever case or in pieces, and without any that has the shape of one."""
    wholes = (*known, *_data_of_secrets(text))
    forms = {form for whole in wholes for form in (whole.strip(), repr(whole)[1:-1], *re.split(r"[\r\n,]+", whole))}
    for form in sorted((form.strip() for form in forms), key=len, reverse=True):
        if len(form) > 3:  # a shorter one would take letters out of the message's own words
            text = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", HIDDEN, text, flags=re.I)
    for shape in _SHAPES:
        text = shape.sub(rf"\g<before>{HIDDEN}", text)
    return text
