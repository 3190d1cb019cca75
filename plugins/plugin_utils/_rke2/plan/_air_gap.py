"""download.yml: the release and architectures to fetch, and what else the inventory needs from the internet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._base import _yaml
from ..._base._errors import InvalidValue
from ..settings import _charts
from ..settings._version import Version, read
from ._addon import Addons, Needs
from ._state import Cluster, Findings
from .host import _artifacts


def architectures(cluster: Cluster, findings: Findings) -> list[str]:
    found: set[str] = set()
    for host in (host for host in cluster.hosts.values() if host.settings):
        if host.wanted["rke2_architectures"]:
            found.update(host.wanted["rke2_architectures"])
        elif not host.reachable:
            findings.refuse(
                host,
                "its architecture is unknown, since it could not be observed. Set rke2_architectures "
                "to amd64, arm64 or both, and no host is contacted.",
            )
        elif not host.architecture:
            findings.refuse(host, f"the architecture is {host.machine['machine']}. RKE2 has amd64 and arm64 only.")
        else:
            found.add(host.architecture)
    return sorted(found)


def version(cluster: Cluster) -> Version | None:
    """The one that site.yml would give a new host. None when the channel has to say."""
    return read(cluster.leading["rke2_version"]) or min(
        filter(None, (s.installed for s in cluster.members)), default=None
    )


def file_names(cluster: Cluster, release: Version, architecture: str) -> list[str]:
    # A cluster that comes from before 1.36 keeps ingress-nginx, and one that was not seen may be such.
    charts = cluster.charts if cluster.api or release.minor > 36 else [_charts.NGINX]
    archives = _artifacts.archive_names(cluster.server_config, release, architecture, charts)
    return [_artifacts.tarball_name(architecture), *archives]


def needs(cluster: Cluster, addons: Addons) -> Needs:
    found, settings = Needs(), cluster.leading
    for addon in addons:
        addon.download(cluster, found)
    for name, text in settings["rke2_manifests"].items():
        try:
            own = _yaml.load_all(text)
        except InvalidValue:
            own = []
        found.objects += own
        if any(_charts_in(own)):
            found.notes.append(f"The images of the charts in the manifest {name} are not listed.")
    found.charts.update(_charts_in(found.objects))
    found.images.update(_images_in(found.objects))
    return found


def _charts_in(objects: list[Any]) -> Iterator[str]:
    for item in objects:
        spec = item.get("spec") or {} if isinstance(item, dict) and item.get("kind") == "HelmChart" else {}
        if spec.get("chart"):
            yield " ".join(str(spec[key]) for key in ("repo", "chart", "version") if spec.get(key))


def _images_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("image"), str) and "name" in value:
            yield value["image"]
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from _images_in(item)
