"""The public variables, read from the roles' argument specs: the one source of their types and defaults."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

from ...module_utils._base._data import Object, Vars
from . import _yaml
from ._errors import InvalidValue

ROOT = Path(__file__).resolve().parents[3]
_TRUE, _FALSE = ("true", "yes", "on", "1", "y"), ("false", "no", "off", "0", "n")

# Values that no message may quote.
SECRET = {"rke2_token"}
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


def coerce(name: str, value: Any) -> Any:
    """The value in its declared type. INI files and AWX deliver nearly everything as text."""
    option = options()[name]
    quoted = "" if name in SECRET or name.endswith("_password") or option.get("no_log") else f' "{value}"'
    converted = _CONVERTERS.get(option.get("type", "str"), _raw)(value, quoted)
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
                problems.append(f"{name} {error}")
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
    return str(value).strip()


def _raw(value: Any, _quoted: str) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        return _yaml.load(value)
    return value.strip() if isinstance(value, str) else value


def _list(value: Any, quoted: str) -> list[Any]:
    if isinstance(value, str):
        if value.lstrip().startswith(("[", "{", "- ")):
            value = _yaml.load(value)
        else:
            return [part.strip() for line in value.splitlines() for part in line.split(",") if part.strip()]
    items = value if isinstance(value, list) else [value]
    return [item.strip() if isinstance(item, str) else item for item in items]


def _map(value: Any, _quoted: str) -> dict[str, Any]:
    if isinstance(value, str):
        value = _yaml.load(value)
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
