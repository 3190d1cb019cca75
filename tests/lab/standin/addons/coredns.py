"""Stand-in for CoreDNS: A records of Services and of their named pods, over UDP."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import time

from support.kube import Kube
from support.runtime import retry

HEADER, TYPE_A, TTL = struct.Struct("!HHHHHH"), 1, 5
ANSWERED, NXDOMAIN = 0x8580, 3
STALE_SECONDS = 1


def _records(kube: Kube) -> dict[str, list[str]]:
    suffix, records, headless = f"svc.{os.environ['CLUSTER_DOMAIN']}", {}, set()
    for service in kube.items("/api/v1/services?resourceVersion=0"):
        name = f"{service['metadata']['name']}.{service['metadata']['namespace']}.{suffix}"
        if (address := service["spec"].get("clusterIP")) == "None":
            headless.add(name)
        elif address:
            records[name] = [address]
    for item in kube.items("/apis/discovery.k8s.io/v1/endpointslices?resourceVersion=0"):
        meta = item["metadata"]
        name = f"{meta.get('labels', {}).get('kubernetes.io/service-name')}.{meta['namespace']}.{suffix}"
        for endpoint in item.get("endpoints") or []:
            if name in headless and endpoint["conditions"].get("ready"):
                records.setdefault(name, []).extend(endpoint["addresses"])
                if "hostname" in endpoint:
                    records[f"{endpoint['hostname']}.{name}"] = endpoint["addresses"]
    # Debian's slurmctld stalls for ten seconds on a name that does not resolve, and it looks up the host of each srun.
    for pod in kube.items("/api/v1/pods?labelSelector=app.kubernetes.io/name=login&resourceVersion=0"):
        if address := pod["status"].get("podIP"):
            records[f"{pod['metadata']['name']}.{pod['metadata']['namespace']}.{suffix}"] = [address]
    return records


def _answer(query: bytes, records: dict[str, list[str]]) -> bytes:
    labels, at = [], HEADER.size
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length].decode().lower())
        at += 1 + length
    known = records.get(".".join(labels))
    addresses = known if known and int.from_bytes(query[at + 1 : at + 3]) == TYPE_A else []
    header = HEADER.pack(int.from_bytes(query[:2]), ANSWERED | (0 if known else NXDOMAIN), 1, len(addresses), 0, 0)
    # 0xC00C points at the name in the question.
    record = struct.pack("!HHHIH", 0xC00C, TYPE_A, 1, TTL, 4)
    return header + query[HEADER.size : at + 5] + b"".join(record + socket.inet_aton(one) for one in addresses)


def main() -> None:
    kube = Kube.in_pod()
    records, read_at = retry(lambda: _records(kube), "Waiting for the API"), time.monotonic()
    with socket.socket(type=socket.SOCK_DGRAM) as server, socket.create_server(("", 8181)):
        server.bind(("", 53))
        while True:
            query, client = server.recvfrom(512)
            if time.monotonic() > read_at + STALE_SECONDS:
                with contextlib.suppress(OSError):
                    records = _records(kube)
                read_at = time.monotonic()
            with contextlib.suppress(IndexError, UnicodeError):
                server.sendto(_answer(query, records), client)
