"""rke2_registries: checking it, and the files that it puts on a node."""

from __future__ import annotations

import copy
import hashlib
import re
from collections.abc import Iterator
from typing import Any

from ....module_utils._base import _paths
from ....module_utils._base._data import Object
from ..._base import _spec, _yaml
from ..._base._errors import InvalidValue, suggestion
from ..._base._local_files import LocalFiles

_TLS_FILES = ("ca_file", "cert_file", "key_file")
_FIELDS = {
    "auth": ("username", "password", "auth", "identity_token"),
    "tls": (*_TLS_FILES, "insecure_skip_verify"),
}


def _section(value: Any, where: str, known: tuple[str, ...] | None = None) -> Object:
    if not isinstance(value, (dict, type(None))):
        raise InvalidValue(f"has {where}, which is not a map. See RKE2's registries.yaml.")
    for key in value or {}:
        if not isinstance(key, str):
            raise InvalidValue(f"has the key {key} in {where}, which was not read as text. Put it in quotes.")
        if known and key not in known:
            fix = suggestion("identity_token" if key == "token" else str(key), known, f"Use: {', '.join(known)}.")
            raise InvalidValue(f'has "{key}" in {where}, which RKE2 would ignore. {fix}')
    section = value or {}
    for key in [key for key in section if known and section[key] in (None, "")]:
        del section[key]  # an empty field is an unset one
    return section


def files(written: Object, local: LocalFiles) -> dict[str, str]:
    """registries.yaml and the TLS files that it names, by their paths on the node."""
    if not written:
        return {}
    registries = _section(copy.deepcopy(written), "its top level", ("mirrors", "configs"))
    for name, mirror in _section(registries.get("mirrors"), "mirrors").items():
        _check_mirror(name, _section(mirror, f"mirrors.{name}", ("endpoint", "rewrite")))
    found = {}
    for name, config in _section(registries.get("configs"), "configs").items():
        if "/" in name:
            raise InvalidValue(
                f'has "{name}" in configs. Write the host and port alone, such as registry.example:5000.'
            )
        config = _section(config, f"configs.{name}", tuple(_FIELDS))
        auth, tls = (_section(config.get(part), f"configs.{name}.{part}", _FIELDS[part]) for part in _FIELDS)
        for key, value in auth.items():
            if not isinstance(value, (str, int)) or isinstance(value, bool):
                raise InvalidValue(f"has configs.{name}.auth.{key}, which was not read as text. Put it in quotes.")
            auth[key] = str(value)
        if ("cert_file" in tls) != ("key_file" in tls):
            raise InvalidValue(f"has only one of cert_file and key_file in configs.{name}.tls. Give both.")
        if "insecure_skip_verify" in tls:
            tls["insecure_skip_verify"] = _spec.boolean(tls["insecure_skip_verify"])
        for key in tls.keys() & _TLS_FILES:
            try:
                text = local.read(str(tls[key]))
            except InvalidValue as error:
                raise InvalidValue(f"has configs.{name}.tls.{key}, which {error}") from None
            if "-----BEGIN " not in text:
                raise InvalidValue(f'names "{tls[key]}" in configs.{name}.tls, which is not in PEM form. Convert it.')
            tls[key] = _node_path(name, key)
            found[tls[key]] = text
    return {_paths.REGISTRIES: _paths.HEADER + _yaml.dump(registries), **found}


def _check_mirror(name: str, mirror: Object) -> None:
    if isinstance(mirror.get("endpoint"), str):
        mirror["endpoint"] = [mirror["endpoint"]]
    endpoints = mirror.get("endpoint", [])
    if not isinstance(endpoints, list) or not all(isinstance(endpoint, str) for endpoint in endpoints):
        raise InvalidValue(f"has mirrors.{name}.endpoint, which is not a list of URLs.")
    _section(mirror.get("rewrite"), f"mirrors.{name}.rewrite")


def _node_path(registry: str, key: str) -> str:
    safe = re.sub(r"[^\w.-]", "_", registry)
    unique = "" if safe == registry else "-" + hashlib.sha256(registry.encode()).hexdigest()[:6]
    return f"{_paths.REGISTRY_TLS_DIR}/{safe}{unique}-{key.removesuffix('_file')}.pem"


def _tls_sections(registries: Object) -> Iterator[Object]:
    for config in (registries.get("configs") or {}).values():
        yield (config or {}).get("tls") or {}


def meaning(node_files: dict[str, str]) -> Object:
    """The registries that these files configure, with each TLS file's content in place of its path."""
    registries = _yaml.map_as_go_reads(node_files.get(_paths.REGISTRIES))
    for tls in _tls_sections(registries):
        for key in tls.keys() & _TLS_FILES:
            tls[key] = node_files.get(tls[key], "").replace("\r\n", "\n").strip()
    # A mirror counts by its name alone, for the embedded registry.
    mirrors = {name: _filled(mirror) or {} for name, mirror in (registries.get("mirrors") or {}).items()}
    return {key: value for key, value in {**(_filled(registries) or {}), "mirrors": mirrors}.items() if value}


def _filled(value: Any) -> Any:
    """Without the fields that are empty or false, and with numbers as the text that RKE2 takes them for."""
    if isinstance(value, dict):
        return {key: filled for key, item in value.items() if (filled := _filled(item))}
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def problems(node_files: dict[str, str], config: Object) -> Iterator[str]:
    if config.get("embedded-registry") and not meaning(node_files).get("mirrors"):
        yield (
            '"embedded-registry" has no registry to share, and RKE2 would not start it. List each under mirrors in '
            "rke2_registries, such as {mirrors: {docker.io: {}}}."
        )
