"""The API server's audit policy and admission config, from files on the controller."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base import _paths
from ....module_utils._base._data import Object
from ..._base import _yaml
from ..._base._errors import InvalidValue, some
from ..._base._local_files import LocalFiles

# Each variable, and the RKE2 key that it stands for.
KEYS = {"rke2_audit_policy": "audit-policy-file", "rke2_admission_config": "pod-security-admission-config-file"}


def _load(name: str, local: LocalFiles, kind: str, needs: str) -> Object:
    """A file that the API server would refuse keeps it from starting."""
    text = local.read(name)
    try:
        document = _yaml.map_as_go_reads(text)
    except InvalidValue as error:
        raise InvalidValue(f'names "{name}", which {error}') from None
    if document.get("kind") != kind or not document.get("apiVersion") or not isinstance(document.get(needs), list):
        raise InvalidValue(f'names "{name}", which lacks apiVersion, "kind: {kind}" or a list of {needs}. Correct it.')
    return document


def audit_policy(name: str, local: LocalFiles) -> str:
    policy = _load(name, local, "Policy", "rules")
    levels = ("None", "Metadata", "Request", "RequestResponse")
    if not policy["rules"] or not all(isinstance(r, dict) and r.get("level") in levels for r in policy["rules"]):
        raise InvalidValue(f'names "{name}", which needs rules that each have one of the levels {some(levels)}.')
    return _paths.HEADER + _yaml.dump(policy)


def admission_config(name: str, local: LocalFiles) -> str:
    config = _load(name, local, "AdmissionConfiguration", "plugins")
    for plugin in config["plugins"]:
        if not isinstance(plugin, dict) or plugin.get("path"):
            raise InvalidValue(f'names "{name}", where a plugin has a path. Put its settings under "configuration".')
        settings = (plugin.get("configuration") or {}) if plugin.get("name") == "PodSecurity" else {}
        level = (settings.get("defaults") or {}).get("enforce") or "privileged"
        if level != "privileged" and "kube-system" not in ((settings.get("exemptions") or {}).get("namespaces") or []):
            raise InvalidValue(
                f'names "{name}", which enforces "{level}" in kube-system, where the network plugin could then not '
                "start. List kube-system under exemptions.namespaces."
            )
    return _paths.HEADER + _yaml.dump(config)


def problems(values: Object, config: Object) -> Iterator[str]:
    for variable, key in KEYS.items():
        if values[variable] and key in config:
            yield f'{variable} and the RKE2 key "{key}" are both set. Keep one.'


def config_keys(values: Object) -> dict[str, str]:
    return {key: _paths.POLICIES[key] for variable, key in KEYS.items() if values[variable]}


def files(values: Object) -> dict[str, str]:
    return {_paths.POLICIES[key]: values[variable] for variable, key in KEYS.items() if values[variable]}
