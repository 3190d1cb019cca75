"""What the kubelet's log says of the control plane, which has no API to ask yet."""

from __future__ import annotations

import re

from .._base import _files
from .._kube import _stuck

_PULL_FAILED = re.compile(
    r'"Error syncing pod.*(?:ErrImagePull|InvalidImageName|sandbox image)'
    r'.* pod="(kube-system/(?:etcd|kube-apiserver)-[^"]+)"'
)


class KubeletLog:
    """Only lines that are written from now on count."""

    def __init__(self, data_dir: str) -> None:
        self.path = f"{data_dir}/agent/logs/kubelet.log"
        self._read = set(_files.tail(self.path))
        self._failures = 0

    def stuck_pull(self) -> str:
        for line in _files.tail(self.path):
            if line not in self._read and (found := _PULL_FAILED.search(line)):
                self._read.add(line)
                self._failures += 1
                error = re.sub(r'\\+"', '"', line.partition(' err="')[2].rpartition('" pod=')[0])
                image = re.search(r'image(?: name)? "([^"]+)"', error)
                reason = error.partition("ErrImagePull: ")[2].strip('"') or error
                if _stuck.pull_is_hopeless(self._failures, reason):
                    return _stuck.pull_cause(found[1], image[1] if image else "its image", reason)
        return ""

    def last_failure(self) -> list[str]:
        """Why the kubelet itself exited."""
        lines = _files.tail(self.path)
        failures = [line[:400] for line in lines if re.search(r"^Error|command failed|^F\d{4}", line)]
        return [f"kubelet.log: {line}" for line in (failures or lines)[-1:]]
