"""YAML as Go programs read it."""

from __future__ import annotations

import re
from typing import Any

import yaml

from ...module_utils._base._data import Object
from ._errors import InvalidValue

# Text that PyYAML would leave bare and Go would read as a boolean or a number.
_AMBIGUOUS = re.compile(r"[yYnN]|[-+]?\.?\d[\d_.]*(?:[eE][-+]?\d+)?|0[oO]\d+")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, value: str) -> yaml.ScalarNode:
    ambiguous = _AMBIGUOUS.fullmatch(value) and value.count(".") < 2
    style = "|" if "\n" in value else "'" if ambiguous else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", value, style=style)


class Unsafe(str):
    """Text that Ansible must not take for a template when it reads the file."""


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Unsafe, lambda dumper, value: dumper.represent_scalar("!unsafe", str(value), style='"'))


def dump(*documents: Any) -> str:
    """Keys are sorted, so that the order in an inventory never changes a file."""
    return str(yaml.dump_all(documents, Dumper=_Dumper, width=1 << 20, allow_unicode=True))


def load_all(text: str, loader: Any = _LOADER) -> list[Any]:
    """The documents that are not empty. An error gives the place and never the text, which may be secret."""
    try:
        return [item for item in yaml.load_all(text, loader) if item is not None]
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""
        raise InvalidValue(f"is not valid YAML or JSON{where}.") from None


class _GoLoader(_LOADER):  # type: ignore[misc, valid-type]
    """Go knows no dates and no base 60, has more words for booleans, and makes every key text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        if kind is not yaml.ScalarNode or not implicit[0]:
            return tag
        if tag.endswith((":timestamp", ":value")) or ":" in value:
            return "tag:yaml.org,2002:str"
        if re.fullmatch(r"[-+]?(\.\d+|\d+(\.\d*)?)[eE][-+]?\d+", value):
            return "tag:yaml.org,2002:float"
        return "tag:yaml.org,2002:bool" if value in ("y", "Y", "n", "N") else tag

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        pairs = super().construct_mapping(node, deep).items()
        return {str(key).lower() if isinstance(key, bool) else str(key): value for key, value in pairs}


_GoLoader.bool_values = {**yaml.SafeLoader.bool_values, "y": True, "n": False}


def load_as_go_does(text: str) -> list[Any]:
    """For files that RKE2, Kubernetes or Helm read."""
    return load_all(text, _GoLoader)


def map_as_go_reads(text: str | None) -> Object:
    return load_map(text, _GoLoader)


def as_typed(number: float, spelling: str) -> Any:
    """The spelling, unless the number gives it back: YAML reads 010 as 8, 1:30 as 90 and 1.10 as 1.1."""
    return number if isinstance(number, int) and str(number) == spelling else spelling


class _TypedLoader(_LOADER):  # type: ignore[misc, valid-type]
    def construct_number(self, node: yaml.ScalarNode) -> Any:
        return as_typed(yaml.SafeLoader.yaml_constructors[node.tag](self, node), node.value)


for _tag in ("int", "float"):
    _TypedLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _TypedLoader.construct_number)
_TypedLoader.add_constructor("tag:yaml.org,2002:timestamp", _TypedLoader.construct_yaml_str)


def load_as_typed(text: str) -> Any:
    return next(iter(load_all(text, _TypedLoader)), None)


def load(text: str) -> Any:
    return next(iter(load_all(text)), None)


def load_map(text: str | None, loader: Any = _LOADER) -> Object:
    found = next(iter(load_all(text or "", loader)), None)
    if not isinstance(found, (dict, type(None))):
        raise InvalidValue("is not a YAML map.")
    return found or {}


def is_list(text: str) -> bool:
    """Whether the text is one YAML list, whatever tags such as !vault it holds."""
    try:
        return isinstance(yaml.compose(text, yaml.SafeLoader), yaml.SequenceNode)
    except yaml.YAMLError:
        return False
