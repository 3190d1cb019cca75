"""How a node's wanted files differ from those that it runs, and which differences are refused."""

from __future__ import annotations

from .....module_utils._base import _paths
from .....module_utils._base._data import Config
from .....module_utils._rke2 import _host_files, _token
from ...._base import _yaml
from ...._base._errors import some
from ...settings import _config, _environment, _keys, _registries
from ...settings._config_layers import uses_cilium
from .._state import Findings, Host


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
    theirs = {path: text for path, text in host.seen["host_files"].items() if path not in host.files}
    if changed := [path for path in _host_files.among(files) if read.get(path, theirs.get(path)) != files.get(path)]:
        reasons.append(f"changed {some(changed)}")
    if host.rke2["renew_certificates"]:
        reasons.append("its certificates are to be renewed")
    return reasons


def _restarts(key: str, role: str, live: Config, extra: list[str]) -> bool:
    if key in (*_config.NAMING, "node-ip"):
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


def check_network(host: Host, founds: bool, findings: Findings) -> None:
    """RKE2 uninstalls a chart that is disabled. A cluster that has long had a Cilium of its own keeps it."""
    config = host.wanted.config
    live = {key: _config.flags(key, host.live_config.get(key)) for key in ("cni", "disable")}
    if "rke2-cilium" in config.get("disable", []) and "cilium" in config.get("cni", []):
        if uses_cilium(live):
            findings.refuse(host, '"disable" lists rke2-cilium, which would uninstall the network. Remove it there.')
        elif founds:
            findings.refuse(host, '"disable" lists rke2-cilium. For a network plugin of your own, set "cni: none".')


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
