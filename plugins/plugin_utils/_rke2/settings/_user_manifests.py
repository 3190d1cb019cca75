"""rke2_manifests: the user's own files for RKE2's manifests folder."""

from __future__ import annotations

import re
from pathlib import PurePath
from typing import Any

from ..._base import _yaml
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles

_FORMS = "Give a path on the controller, or a map with name and content."


def texts(entries: list[Any], local: LocalFiles) -> dict[str, str]:
    """Each manifest's text by its name. Text is passed on as it is, never templated."""
    found: dict[str, str] = {}
    for entry in entries:
        if isinstance(entry, str):
            # RKE2 names an Addon by the file name up to its first dot, and that must be a DNS name.
            name, text = re.sub(r"[^a-z0-9]+", "-", PurePath(entry).stem.lower()).strip("-"), local.read(entry)
        elif isinstance(entry, dict) and entry.keys() == {"name", "content"}:
            name, content = str(entry["name"]), entry["content"]
            listed = content if isinstance(content, list) else [content]
            text = content if isinstance(content, str) else _yaml.dump(*listed)
        else:
            keys = f" with the keys {', '.join(map(str, entry))}" if isinstance(entry, dict) else ""
            raise InvalidValue(f"has an entry{keys} that is not usable. {_FORMS}")
        if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,46}[a-z0-9])?", name) or name in found:
            raise InvalidValue(f'has the name "{name}". Names are unique: up to 48 lower-case letters, digits and "-".')
        _check(name, text)
        # After our header comment, RKE2 reads JSON as the YAML that it also is.
        found[name] = text
    return found


def _check(name: str, text: str) -> None:
    try:
        documents = _yaml.load_as_go_does(text)
    except InvalidValue as error:
        raise InvalidValue(f'has "{name}", which {error}') from None
    for number, document in enumerate(documents, start=1):
        if not isinstance(document, dict) or not {"apiVersion", "kind"} <= document.keys():
            raise InvalidValue(
                f'has "{name}", whose document {number} is no Kubernetes object. Add apiVersion and kind.'
            )
        metadata = document.get("metadata") or {}
        if not isinstance(metadata, dict):
            raise InvalidValue(f'has "{name}", whose document {number} has metadata that is no map. Correct it.')
        if document["kind"] == "HelmChartConfig" and metadata.get("namespace") == "kube-system":
            raise InvalidValue(
                f'has "{name}", which holds a HelmChartConfig for {metadata.get("name")}. A chart can have only one, '
                "so move its values to rke2_chart_values."
            )
