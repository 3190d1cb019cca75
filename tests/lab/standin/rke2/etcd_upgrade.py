"""The trap on the way from etcd 3.5 to 3.6, played on whichever etcd the lab has.

Before 3.5.26, a removed member can linger in the store that 3.6 reads. 3.5.26 clears such entries, and 3.6 takes them
for members, which then count towards the quorum.
"""

from __future__ import annotations

import base64
import json

from support.runtime import log

from .etcd import Etcd

PREFIX = "/lab/lingering-members/"
CLEARING, TRUSTING = (3, 5, 26), (3, 6)


def _version(etcd: Etcd) -> tuple[int, ...]:
    return tuple(map(int, etcd.config.facts["etcd"].split(".")))


def remove_member(etcd: Etcd, name: str) -> None:
    url = etcd.remove_member(name)
    if url and _version(etcd) < CLEARING:
        etcd.ctl("put", PREFIX + name, url)


def after_start(etcd: Etcd) -> None:
    if _version(etcd) < CLEARING:
        return
    for entry in json.loads(etcd.ctl("del", "--prefix", "--prev-kv", PREFIX)).get("prev_kvs", []):
        if _version(etcd) >= TRUSTING:
            name, url = (base64.b64decode(entry[field]).decode().removeprefix(PREFIX) for field in ("key", "value"))
            log(f"The removed member {name} is back", "warning")
            etcd.ctl("member", "add", name, f"--peer-urls={url}")
