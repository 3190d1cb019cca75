"""Fills the air-gap folder, on the controller: lists what is to be fetched or, given a `file`, fetches that."""

from __future__ import annotations

import os
from urllib.parse import quote, unquote

from ..module_utils._base import _download, _files
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..plugin_utils._addons import ADDONS
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import grouped, require
from ..plugin_utils._base._output import readable
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan import _air_gap
from ..plugin_utils._rke2.plan._state import Cluster, Findings
from ..plugin_utils._rke2.plan.host import _artifacts
from ..plugin_utils._rke2.run._registers import cluster_of
from ..plugin_utils._rke2.settings import _version


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        try:
            if "file" in args:
                return self._fetch(args["file"])
            return _list(cluster_of(variables), args["images"])
        except OSError as error:
            raise KubemeshError(f"rke2_artifacts_dir cannot be written: {error}") from error

    def _fetch(self, file: Vars) -> Vars:
        path = file["path"]
        if "text" in file:
            changed = _files.read(path) != file["text"]
            if changed and not self._task.check_mode:
                _files.write(path, file["text"], 0o644)
        elif self._task.check_mode:
            changed = _download.digest(path) != file["sha256"]
        else:
            changed = _download.file(file["url"], path, file["sha256"])
        return {"changed": changed}


def _release(cluster: Cluster) -> _version.Version:
    if known := _air_gap.version(cluster):
        return known
    url = f"{cluster.leading['rke2_channel_url']}/{cluster.leading['rke2_channel']}"
    if named := _version.read(unquote(_download.redirect(url).rpartition("/")[2])):
        return named
    raise KubemeshError(f"{url} names no release. Set rke2_version, or correct rke2_channel.")


def _list(cluster: Cluster, more_images: list[str]) -> Vars:
    findings, folder = Findings(), cluster.leading["rke2_artifacts_dir"]
    if not folder:
        findings.refuse(None, "rke2_artifacts_dir is not set. Name the folder to fill.")
    if cluster.leading.role != "server":
        findings.refuse(None, "No server is inside --limit, and their settings choose the images. Include one.")
    architectures = _air_gap.architectures(cluster, findings)
    require(grouped(findings.refusals))
    release = _release(cluster)
    base, files = f"{cluster.leading['rke2_download_url']}/{quote(str(release))}", []
    for architecture in architectures:
        sums = _artifacts.checksums_name(architecture)
        text = _download.text(f"{base}/{sums}")
        listed = _download.checksums(text)
        files.append({"path": os.path.join(folder, str(release), sums), "text": text})
        for name in _air_gap.file_names(cluster, release, architecture):
            if name not in listed:
                findings.refuse(None, f"{base}/{sums} does not list {name}, which this inventory needs.")
            path = os.path.join(folder, str(release), name)
            files.append({"path": path, "url": f"{base}/{name}", "sha256": listed.get(name, "")})
    require(grouped(findings.refusals))
    needs = _air_gap.needs(cluster, ADDONS)
    needs.images.update(more_images)
    lines = [f"{folder} is for RKE2 {release} on {' and '.join(architectures)}."]
    for kind, items in (("images", needs.images), ("charts", needs.charts)):
        files.append({"path": os.path.join(folder, f"{kind}.txt"), "text": "".join(f"{i}\n" for i in sorted(items))})
        lines += [f"Mirror these {kind} too, as listed in {kind}.txt:", *(f"  {i}" for i in sorted(items))] * bool(
            items
        )
    stats = {"version": str(release), "images": sorted(needs.images), "charts": sorted(needs.charts)}
    return {"files": files, "lines": readable(lines + [f"Note: {note}" for note in needs.notes]), "stats": stats}
