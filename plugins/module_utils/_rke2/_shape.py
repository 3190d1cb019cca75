"""Which parts of the control plane a server runs."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple


class Shape(NamedTuple):
    etcd: bool  # a member of RKE2's own etcd
    api: bool
    external: bool  # the cluster's data is in a datastore that RKE2 does not run


AGENT = Shape(etcd=False, api=False, external=False)


def of(setting: Callable[[str], Any]) -> Shape:
    """`setting` gives a server's config value for a key."""

    def on(key: str) -> bool:
        return str(setting(key)).lower() in ("true", "yes", "on", "1")

    external = bool(setting("datastore-endpoint"))
    return Shape(etcd=not (external or on("disable-etcd")), api=not on("disable-apiserver"), external=external)
