"""How a node's wanted files differ from those that it runs, and which differences are refused."""

from __future__ import annotations

from .....module_utils._base import _paths
from .....module_utils._base._data import Config
from .....module_utils._rke2 import _token
from ...._base import _yaml
from ...._base._errors import some
from ...._base.kube import _labels
from ...settings import _charts, _config, _environment, _keys, _registries
from ...settings._config_layers import REFUSED, as_list
from .._state import Cluster, Findings, Host, playbook
from . import _node_config

_CARRIED = (*_config.TOKENS, *_config.NEVER_RESTART, "node-name", "node-ip")


def restart_reasons(host: Host, files: dict[str, str]) -> list[str]:
    """Why the running process would have to restart to run `files`."""
    if host.rke2["running"] is None:
        return ["its files changed after RKE2 started"]
    live, wanted = host.live_config, _config.effective(files)
    extra = host.settings["rke2_extra_config_keys"] if host.settings else []
    keys = [key for key in _config.differing(live, wanted) if _restarts(key, host.role, live, extra)]
    reasons = [f"changed {some(keys)}"] if keys else []
    if _registries.meaning(host.rke2["running"]["files"]) != _registries.meaning(files):
        reasons.append("changed registries")
    read = host.rke2["running"]["files"]
    if _environment.read(read.get(_paths.ENVIRONMENT)) != _environment.read(files.get(_paths.ENVIRONMENT)):
        reasons.append("changed environment")
    if changed := [
        key for key, path in _paths.POLICIES.items() if key not in keys and read.get(path) != files.get(path)
    ]:
        reasons.append(f"changed the content of {some(changed)}")
    if host.rke2["renew_certificates"]:
        reasons.append("its certificates are to be renewed")
    return reasons


def _restarts(key: str, role: str, live: Config, extra: list[str]) -> bool:
    if key in ("node-name", "node-ip"):
        return False  # we only write down what the node already has
    if key in _config.TOKENS:
        password = _token.password_of(str(live.get(key, "")))
        unknown = f"{key}-file" in live or (role == "agent" and not password)
        return not (unknown or _token.BOOTSTRAP.fullmatch(password))
    return key not in _config.NEVER_RESTART and _config.is_read(key, role, extra)


def check_fixed(host: Host, files: dict[str, str], findings: Findings) -> None:
    live, wanted = {"data-dir": host.rke2["data_dir"], **host.live_config}, _config.effective(files)
    keys = [key for key in _keys.FIXED - {"node-name", "node-ip", "agent-token"} if _config.is_read(key, host.role)]
    for key in _config.differing(live, wanted, keys):
        findings.refuse(
            host,
            f'"{key}" would change from {_config.shown(key, live.get(key))} to {_config.shown(key, wanted.get(key))}, '
            "and it is fixed once a node has joined. Set the first value in the inventory, or build a new cluster.",
        )
    asked, actual = host.wanted.config.get("agent-token"), host.rke2["agent_token"]
    if asked and actual and _token.password_of(asked) != _token.password_of(actual):
        findings.refuse(
            host, '"agent-token" is not the cluster\'s, and would lock every agent out. Put it back, or remove it.'
        )


def check_drop_ins(host: Host, config: Config, files: dict[str, str], findings: Findings) -> None:
    """Other people's drop-ins stay, unless one would undo what the inventory asks for."""
    wanted, result = {**host.wanted.config, **config}, _config.effective(files)
    for path in _config.in_order(files):
        if not files[path].startswith(_paths.MARKER):
            replaced = [
                key for key in _yaml.load_map(files[path]) if key in wanted and key not in _config.NEVER_RESTART
            ]
            for key in _config.differing(wanted, result, replaced) if replaced else []:
                findings.refuse(host, f'{path} overrides "{key}" from the inventory. Remove it from one of the two.')
    if not host.member and host.role == "server" and bool(result.get("server")) != ("server" in config):
        findings.refuse(
            host, f'a file in {_paths.DROP_IN_DIR} sets "server". Remove it: nodes find the servers themselves.'
        )


def check_adoption(host: Host, cluster: Cluster, files: dict[str, str], findings: Findings) -> None:
    """We replace config.yaml and registries.yaml, so all that they held must be in the inventory first."""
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


def _check_keys(host: Host, wanted: Config, findings: Findings) -> None:
    lost = {}
    for key, value in host.disk_config.items():
        if key in _CARRIED or key in host.wanted.removed_keys or not _config.flags(key, value):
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
