"""Taking over a host that somebody else installed, changing nothing that the inventory does not ask for."""

from __future__ import annotations

from .....module_utils._base import _paths
from .....module_utils._base._data import Config
from ...._base import _yaml
from ...._base._errors import some
from ...._base.kube import _labels
from ...settings import _charts, _config, _keys, _registries
from ...settings._config_layers import REFUSED, as_list, mentions
from .._state import Cluster, Findings, Host, playbook
from . import _node_config

CARRIED = (*_config.TOKENS, *_config.NEVER_RESTART, *_config.NAMING, "node-ip")


def check(host: Host, cluster: Cluster, files: dict[str, str], findings: Findings) -> None:
    """We replace config.yaml and registries.yaml, so all that they held must be in the inventory first."""
    if host.member and not host.files.get(_paths.CONFIG, "").startswith(_paths.MARKER):
        _check_kube_proxy(host, findings)
    if host.foreign:
        _check_keys(host, _config.effective(files), findings)
        _check_metadata(host, findings)
        address = _node_config.join_address(host)
        api_address = cluster.leading.api_address
        if host.member and address and not api_address and not _node_config.is_a_server(address, cluster):
            findings.refuse(
                host, f'it joins through "{address}", which is none of the servers. Set rke2_api_address to it.'
            )
    if not host.files.get(_paths.REGISTRIES, _paths.MARKER).startswith(_paths.MARKER):
        present, wanted = _registries.meaning(host.files), _registries.meaning(files)
        lost = list(_charts.missing_from(wanted, present))
        if lost:
            findings.refuse(
                host, f"its registries.yaml has {some(lost)}, which rke2_registries lacks or changes. Add it there."
            )


def _check_kube_proxy(host: Host, findings: Findings) -> None:
    key = "disable-kube-proxy"
    runs = not _config.flags(key, host.disk_config.get(key))
    if runs and host.wanted.config.get(key) and not mentions(host.wanted.values, key):
        findings.refuse(
            host,
            f'it runs kube-proxy, which this collection turns off by default. Put "{key}: false" in '
            "rke2_server_config to keep it, or true to have Cilium replace it.",
        )


def _check_keys(host: Host, wanted: Config, findings: Findings) -> None:
    lost = {}
    for key, value in host.disk_config.items():
        if key in CARRIED or key in host.wanted.removed_keys or not _config.flags(key, value):
            continue
        if not _config.is_read(key, host.role, host.wanted["rke2_extra_config_keys"]):
            findings.note(host, f'"{key}" is left out of its config.yaml, since RKE2 ignores it there.')
        elif key in REFUSED:
            findings.refuse(host, f'its config.yaml has "{key}", which cannot be taken over. {REFUSED[key]}')
        elif key not in wanted or (key in _keys.LISTS - _keys.FIXED and _loses_items(key, value, wanted[key])):
            lost[key] = "<its value>" if _keys.is_secret(key, value) else value
    if lost:
        listing = "; ".join(f"{key}: {value}" for key, value in lost.items())
        findings.refuse(
            host,
            f"its config.yaml has settings that the inventory lacks ({listing}). Put them in rke2_{host.role}_config "
            f"to keep them, or set a key to null there to drop it. To start afresh, use {playbook('reset')}.",
        )


def _loses_items(key: str, present: object, wanted: object) -> bool:
    return not set(_config.flags(key, present)) <= set(_config.flags(key, wanted))


def _check_metadata(host: Host, findings: Findings) -> None:
    own = _yaml.load_map(host.files[_paths.CONFIG])
    wanted = {
        "node-label": ("rke2_node_labels", set(host.wanted["rke2_node_labels"])),
        "node-taint": ("rke2_node_taints", {taint["key"] for taint in host.wanted["rke2_node_taints"]}),
    }
    for key, (variable, keys) in wanted.items():
        items = [part for item in as_list(own.get(key) or []) for part in str(item).split(",")]
        lost = [item for item in items if _labels.key_of(item) not in keys]
        if lost:
            findings.refuse(
                host, f"its config.yaml has the {key} {some(lost)}. Add it to {variable}; you can drop it later."
            )
