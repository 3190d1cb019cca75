"""What a set of config files means to RKE2, so that only a change of meaning restarts it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ....module_utils._base import _paths
from ....module_utils._base._data import Config
from ....module_utils._rke2 import _shape, _token
from ....module_utils._rke2._installation import Reading
from ..._base import _yaml
from ..._base._errors import InvalidValue
from . import _keys
from ._config_layers import COMMA_SEPARATED, as_list

TOKENS = ("token", "agent-token")
# Read only when a node first joins, or kept up through the API.
NEVER_RESTART = ("server", "node-label", "node-taint", "token-file", "agent-token-file")
# They only make up the node's name, which we write down whole.
NAMING = ("node-name", "with-node-id", "node-name-from-cloud-provider-metadata")

DEFAULT_RANGES = {"cluster-cidr": ["10.42.0.0/16"], "service-cidr": ["10.43.0.0/16"]}
_DEFAULTS = {
    **DEFAULT_RANGES,
    "cluster-dns": ["10.43.0.10"],
    "cluster-domain": ["cluster.local"],
    "cni": ["canal"],
    "data-dir": [_paths.DEFAULT_DATA_DIR],
    "egress-selector-mode": ["agent"],
    "service-node-port-range": ["30000-32767"],
    "etcd-snapshot-retention": ["5"],
    "etcd-snapshot-schedule-cron": ["0 */12 * * *"],
    "write-kubeconfig-mode": ["600"],
    "tls-san-security": ["true"],
    "secrets-encryption": ["true"],
    "secrets-encryption-provider": ["aescbc"],
    "config": [_paths.CONFIG],
    "private-registry": [_paths.REGISTRIES],
    "write-kubeconfig": [_paths.KUBECONFIG],
    "lb-server-port": ["6444"],
    "snapshotter": ["overlayfs"],
    "servicelb-namespace": ["kube-system"],
    "etcd-snapshot-name": ["etcd-snapshot"],
    "etcd-s3-endpoint": ["s3.amazonaws.com"],
    "etcd-s3-region": ["us-east-1"],
    "v": ["0"],
}
_ON_IN_SOME_SETUPS = ("selinux", "protect-kernel-defaults")


def in_order(files: dict[str, str]) -> list[str]:
    """The config files among these, in the order that RKE2 reads them."""
    drop_ins = sorted(path for path in files if path.startswith(_paths.DROP_IN_DIR + "/"))
    return [_paths.CONFIG, *drop_ins] if _paths.CONFIG in files else drop_ins


def effective(files: dict[str, str]) -> Config:
    config: Config = {}
    for path in in_order(files):
        try:
            content = _yaml.map_as_go_reads(files[path])
        except InvalidValue as error:
            raise InvalidValue(f"{path} {error} Repair or remove the file.") from None
        for written, value in content.items():
            key = str(written).removesuffix("+")
            appended = str(written).endswith("+") and key in config
            config[key] = [*as_list(config[key]), *as_list(value)] if appended else value
    return config


def flags(key: str, value: Any) -> list[str]:
    """The value as RKE2's flags get it, in one spelling. An empty list stands for the default."""
    texts = [str(item).lower() if isinstance(item, bool) else str(item) for item in as_list(value) if item is not None]
    if key in COMMA_SEPARATED:
        texts = [part.strip() for text in texts for part in text.split(",")]
    texts = [text for text in texts if text]
    if key in ("tls-san", "disable"):
        texts = sorted(set(texts))
    elif key.endswith("-arg"):
        # Only the values of one flag have an order.
        texts = sorted((text.lstrip("-") for text in texts), key=lambda text: text.partition("=")[0].rstrip("+-"))
    elif key in TOKENS:
        texts = list(map(_token.password_of, texts))
    elif key == "write-kubeconfig-mode":
        texts = [text.lstrip("0") for text in texts]
    elif key == "data-dir":
        texts = [text.rstrip("/") for text in texts]
    elif key in _keys.BOOLEANS:
        texts = [text.lower() for text in texts]
    off_by_default = key in _keys.BOOLEANS and key not in _ON_IN_SOME_SETUPS
    return [] if texts == _DEFAULTS.get(key, ["false"] if off_by_default else None) else texts


def is_read(key: str, role: str, extra: Collection[str] = ()) -> bool:
    return key in extra or key in (_keys.ALL if role == "server" else _keys.AGENT)


def differing(one: Config, other: Config, keys: Collection[str] | None = None) -> list[str]:
    return [key for key in sorted(keys or {*one, *other}) if flags(key, one.get(key)) != flags(key, other.get(key))]


def shown(key: str, value: Any) -> str:
    if _keys.is_secret(key, value):
        return "another value" if value else "unset"
    return '"' + (",".join(flags(key, value) or _DEFAULTS.get(key, [])) or "unset") + '"'


def text(config: Config, key: str) -> str:
    """The value of a key that takes one; empty for the default."""
    return "".join(flags(key, config.get(key))[-1:])


def reading(config: Config, data_dir: str) -> Reading:
    """`data_dir` stands in when the config names none."""
    shape = _shape.of(config.get)
    folder, snapshots = text(config, "data-dir") or data_dir, text(config, "etcd-snapshot-dir")
    return Reading(data_dir=folder, snapshot_dir=snapshots, etcd=shape.etcd, api=shape.api)
