"""From the user's four config variables to one checked RKE2 config for a host."""

from __future__ import annotations

import re
from typing import Any

from ....module_utils._base import _secrets
from ....module_utils._base._data import Config, Vars
from ..._base import _checks, _spec
from ..._base._errors import InvalidValue, suggestion
from . import _config_values, _keys, _shapes

SERVER_DEFAULTS: Config = {"cni": ["cilium"], "disable-kube-proxy": True}
COMMA_SEPARATED = {
    "cluster-cidr",
    "cluster-dns",
    "cni",
    "disable",
    "ingress-controller",
    "node-ip",
    "service-cidr",
    "tls-san",
}

_RESTORE = "It would reset the cluster at every start. Use playbooks/restore.yml."
REFUSED = {
    "token": "Set rke2_token instead.",
    "token-file": "Set rke2_token instead.",
    "agent-token-file": "Set agent-token instead, or leave it to be generated.",
    "server": "Nodes find the servers themselves; for a load balancer of your own, set rke2_api_address.",
    "node-name": "Set rke2_node_name instead.",
    "with-node-id": "Set rke2_node_name instead.",
    "node-name-from-cloud-provider-metadata": "Set rke2_node_name instead.",
    "node-ip": "Set rke2_node_ip or rke2_node_interface instead.",
    "node-label": "Set rke2_node_labels instead.",
    "node-taint": "Set rke2_node_taints instead.",
    "private-registry": "Set rke2_registries instead, and this key to null.",
    "config": "The file is always /etc/rancher/rke2/config.yaml. Remove it.",
    "cluster-reset": _RESTORE,
    "cluster-reset-restore-path": _RESTORE,
    "disable-agent": (
        "RKE2 accepts it but cannot work with it: its control plane is static pods, which need the kubelet. "
        "To keep workloads off a server, put CriticalAddonsOnly=true:NoExecute in its rke2_node_taints. "
        f"{_shapes.DOC} compares that with split servers and an external datastore."
    ),
}


def merge(role: str, values: Vars) -> tuple[Config, list[str], list[str]]:
    """Returns the config, the keys that the user removed with null, and the problems."""
    config: Config = dict(SERVER_DEFAULTS) if role == "server" else {}
    removed: set[str] = set()
    problems = []
    for variable in ("rke2_config", f"rke2_{role}_config", "rke2_host_config"):
        for written, value in values[variable].items():
            key, append = str(written).removesuffix("+"), str(written).endswith("+")
            if role == "agent" and key in _keys.SERVER_ONLY and key not in REFUSED and variable == "rke2_config":
                continue
            try:
                if not (value is None and key in REFUSED):
                    _check_key(key, role, values["rke2_extra_config_keys"], append)
                if value is None or (value == "" and key in _keys.ALL):
                    config.pop(key, None)
                    removed.add(key)
                else:
                    typed = _typed(key, value)
                    config[key] = [*as_list(config.get(key, [])), *as_list(typed)] if append else typed
            except InvalidValue as error:
                said = _secrets.blanked(str(error), *_secrets.within(value, key in _keys.SECRET))
                problems.append(f'{variable} has "{written}", which {said}')
    if role == "server" and not uses_cilium(config) and not mentions(values, "disable-kube-proxy"):
        del config["disable-kube-proxy"]
    return config, sorted(removed - config.keys()), problems + _combinations(config)


def mentions(values: Vars, key: str) -> bool:
    return any(key in values[variable] for variable in ("rke2_config", "rke2_server_config", "rke2_host_config"))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def packaged_plugin(config: Config) -> str | None:
    """The network plugin that RKE2 installs; None when the user brings one."""
    names = [str(name) for name in as_list(config.get("cni") or "canal") if name not in ("multus", "none")]
    return next((name for name in names if f"rke2-{name}" not in as_list(config.get("disable", []))), None)


def uses_cilium(config: Config) -> bool:
    return packaged_plugin(config) == "cilium"


def _check_key(key: str, role: str, extra: list[str], append: bool) -> None:
    if key in REFUSED:
        raise InvalidValue(f"cannot be set there. {REFUSED[key]}")
    if key in extra:
        return
    if key in _keys.K3S_ONLY:
        raise InvalidValue("belongs to K3s, and RKE2 would ignore. Remove it.")
    if key not in _keys.ALL:
        newer = "Remove it, or, if a newer RKE2 has it, list it in rke2_extra_config_keys."
        raise InvalidValue(
            f"RKE2 would ignore. {suggestion(key.replace('_', '-').strip('-').lower(), _keys.ALL, newer)}"
        )
    if role == "agent" and key in _keys.SERVER_ONLY:
        raise InvalidValue("an agent would ignore. Move it to rke2_server_config.")
    if append and key not in _keys.LISTS:
        raise InvalidValue(f'appends to a key that is not a list. Write "{key}".')


def _typed(key: str, value: Any) -> Any:
    items = as_list(value)
    if any(item is None or isinstance(item, (dict, list)) for item in items):
        raise InvalidValue('holds a map or an empty item, and RKE2 takes only text there. Write items as "name=value".')
    if key in _keys.LISTS:
        return [_config_values.check(key, part) for item in items for part in _parts(key, item)]
    if key not in _keys.ALL:
        return value
    if isinstance(value, list):
        raise InvalidValue("takes one value, not a list.")
    if key in _keys.BOOLEANS:
        return _spec.boolean(value)
    if key in _keys.INTEGERS:
        if not re.fullmatch(r"\d{1,9}", str(value).strip(), re.ASCII):
            raise InvalidValue(f'is "{value}". Use a whole number.')
        return int(value)
    if key == "write-kubeconfig-mode":
        return _checks.file_mode(value)
    if isinstance(value, (bool, float)):
        raise InvalidValue(f"was read as a {type(value).__name__} value, not as text. Put it in quotes.")
    if key == "data-dir" and not re.fullmatch(r"/[^/\n].*", str(value)):
        raise InvalidValue(f'is "{value}". Use the absolute path of a folder, such as /srv/rke2.')
    return _config_values.check(key, str(value).rstrip("/") if key == "data-dir" else str(value))


def _parts(key: str, item: Any) -> list[str]:
    if key in COMMA_SEPARATED:
        return [part.strip() for part in str(item).split(",") if part.strip()]
    return [str(item)]


def _combinations(config: Config) -> list[str]:
    problems = []
    cni = config.get("cni", ["canal"])
    if len([name for name in cni if name != "multus"]) != 1 or "multus" in cni[1:]:
        problems.append(f'"cni" is {cni}. Name one network plugin, with multus before it if you want that too.')
    if config.get("disable-kube-proxy") and packaged_plugin(config) in ("canal", "flannel"):
        problems.append(f'"disable-kube-proxy" with {cni[-1]} leaves no Service working. Remove it, or use cilium.')
    if config.get("node-external-ip") and config.get("cloud-provider-name"):
        problems.append('RKE2 refuses "node-external-ip" together with "cloud-provider-name". Remove one.')
    if config.get("cloud-provider-config") and not config.get("cloud-provider-name"):
        problems.append('RKE2 refuses "cloud-provider-config" without "cloud-provider-name". Set both, or neither.')
    if config.get("etcd-s3") and not (config.get("etcd-s3-bucket") or config.get("etcd-s3-config-secret")):
        problems.append('With "etcd-s3" alone, nothing reaches S3. Set "etcd-s3-bucket" or "etcd-s3-config-secret".')
    if config.get("profile") == "cis" and config.get("protect-kernel-defaults") is False:
        problems.append('RKE2 refuses "protect-kernel-defaults: false" with "profile: cis". Remove it.')
    return [*problems, *_kubelet_problems(config), *_shapes.server_problems(config)]


def _kubelet_problems(config: Config) -> list[str]:
    """As for the kubelet, the last of a flag's values counts."""
    parts = (str(item).strip().lstrip("-").partition("=") for item in config.get("kubelet-arg", []))
    flags = {name.replace("_", "-"): value if equals else "true" for name, equals, value in parts}
    found = ["register-node=false"] if flags.get("register-node", "").lower() in ("false", "f", "0") else []
    found += ["kubeconfig="] if flags.get("kubeconfig") == "" else []
    return [
        f'"kubelet-arg" has "{flag}", which keeps the host from being a Node. RKE2 installs the network plugin from a '
        "server's Node and manages etcd through the Nodes, and every check here waits for them. Remove it. For a "
        f"control plane that runs in pods, use k3k (https://github.com/rancher/k3k); see {_shapes.DOC}."
        for flag in found
    ]
