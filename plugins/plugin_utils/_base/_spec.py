"""The public variables, read from the roles' argument specs: the one source of their types and defaults."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

from ...module_utils._base import _secrets
from ...module_utils._base._data import Object, Vars
from . import _yaml
from ._errors import InvalidValue

ROOT = Path(__file__).resolve().parents[3]
_TRUE, _FALSE = ("true", "yes", "on", "1", "y"), ("false", "no", "off", "0", "n")

# How text begins that is YAML or JSON, by the variable's type.
_STRUCTURED = {"raw": ("[", "{"), "list": ("[", "{", "- ")}
# Variables for which an empty string is a value. For the others it is an unanswered survey question.
MAY_BE_EMPTY = {"rke2_kubeconfig_path"}


@dataclass
class Resolved:
    """A role's settings. A variable with a problem has its default here, so that checking can go on."""

    values: Vars = field(repr=False)
    given: list[str] = field(default_factory=list)  # the variables that the user set
    problems: list[str] = field(default_factory=list)

    def __getitem__(self, variable: str) -> Any:
        return self.values[variable]


@functools.cache
def options() -> dict[str, Object]:
    """Every entry point's options, by variable name."""
    found: dict[str, Object] = {}
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        for entry in _yaml.load(path.read_text())["argument_specs"].values():
            found.update(entry.get("options") or {})
    return found


def names(*prefixes: str) -> list[str]:
    return [name for name in options() if name.startswith(prefixes)]


def default(name: str) -> Any:
    return options()[name].get("default")


def is_unset(name: str, value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip() and name not in MAY_BE_EMPTY)


def is_secret(name: str) -> bool:
    """Whether no message may quote any part of it."""
    option = options().get(name, {})
    return bool(option.get("no_log")) and option.get("type", "str") == "str"


def holds_text(name: str) -> bool:
    """Whether a number in it stands for what was typed. In others' data, such as chart values, 0644 is 420."""
    foreign = name.endswith("_values") or name in ("rke2_manifests", "rke2_charts", "flux_tenants")
    return name in options() and not foreign and options()[name].get("type") not in ("int", "bool")


def coerce(name: str, value: Any) -> Any:
    """The value in its declared type. INI files and AWX deliver nearly everything as text."""
    option = options()[name]
    kind, quoted = option.get("type", "str"), "" if is_secret(name) else f' "{value}"'
    if isinstance(value, str) and (kind == "dict" or value.lstrip().startswith(_STRUCTURED.get(kind, ()))):
        value = _yaml.load_as_typed(value) if holds_text(name) else _yaml.load(value)
    converted = _CONVERTERS.get(kind, _raw)(value, quoted)
    if option.get("choices") and converted not in option["choices"]:
        raise InvalidValue(f'is "{value}". Use one of: {", ".join(map(str, option["choices"]))}.')
    return converted


def resolve(
    wanted: Iterable[str], variables: Mapping[str, Any], refiners: Mapping[str, Callable[[Any], Any]]
) -> Resolved:
    """A refiner checks a value of the declared type, and gives it the form that the rest of the code uses."""
    values, given, problems = {}, [], []
    for name in wanted:
        refine, written = refiners.get(name, lambda value: value), variables.get(name)
        if not is_unset(name, written):
            try:
                values[name] = refine(coerce(name, written))
                given.append(name)
                continue
            except InvalidValue as error:
                problems.append(f"{name} {_secrets.blanked(str(error), *_secrets.within(written, is_secret(name)))}")
        fallback = copy.deepcopy(default(name))
        values[name] = None if fallback is None else refine(fallback)
    return Resolved(values, given, problems)


def boolean(value: Any, quoted: str = "") -> bool:
    word = str(value).strip().lower()
    if word not in _TRUE + _FALSE:
        raise InvalidValue(f"is{quoted or f' {value!r}'}. Use true or false.")
    return word in _TRUE


def _integer(value: Any, quoted: str) -> int:
    try:
        return int(str(value).strip())
    except ValueError:
        raise InvalidValue(f"is{quoted}. Use a whole number.") from None


def _string(value: Any, quoted: str) -> str:
    if isinstance(value, (bool, float)):
        raise InvalidValue(f"was read as the {type(value).__name__} value{quoted}, not as text. Put it in quotes.")
    if isinstance(value, (list, dict)):
        raise InvalidValue("is a list or a map. Give one piece of text.")
    if "\0" in str(value):
        raise InvalidValue("holds a NUL character. Remove it.")
    return str(value).strip()


def _raw(value: Any, _quoted: str) -> Any:
    return value.strip() if isinstance(value, str) else value


def _list(value: Any, quoted: str) -> list[Any]:
    if isinstance(value, str):
        if "\n" in value.strip() and _secrets.holds_any(value):  # split into lines, it could no longer be hidden
            raise InvalidValue("holds a key or a Secret as one piece of text. Give a list.")
        return [part.strip() for line in value.splitlines() for part in line.split(",") if part.strip()]
    items = value if isinstance(value, list) else [value]
    return [item.strip() if isinstance(item, str) else item for item in items]


def _map(value: Any, _quoted: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        # The value is left out: most maps can hold a password.
        raise InvalidValue("""is not a map. Write `key: value` lines in YAML, or '{"key": "value"}' in an INI file.""")
    return value


_CONVERTERS: dict[str, Callable[[Any, str], Any]] = {
    "bool": boolean,
    "int": _integer,
    "str": _string,
    "path": _string,
    "list": _list,
    "dict": _map,
}
