"""What the user must know about their working tree before they commit it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from ....module_utils._base import _process
from ..._base import _yaml
from ..._base._errors import InvalidValue, some
from . import _infrastructure
from ._layout import Layout, applies_all_of_capi
from ._tenants import Tenant
from ._tree import Edits, Tree


def lines(tree: Tree, layout: Layout, edits: Edits, tenants: list[Tenant]) -> Iterator[str]:
    yield from (f"write: {path}" for path in edits.write)
    yield from (f"remove: {path}" for path in edits.remove)
    for path in edits.kept:
        yield f"kept: {path} is your own file, and differs from the settings. Delete it to have it written again."
    for name in layout.detached:
        yield f"{name} is detached, and its workloads keep running. It still syncs clusters/{name}, so keep that."
    for name in layout.held:
        yield f"{name} left flux_tenants and stays attached, since you edited tenants/{name}/. Delete that folder."
    for tenant in tenants:
        if (
            not tenant.kubeconfig
            and not tenant.cni
            and f"clusterconfig/{tenant.name}/stage2/flux-sync.yaml" in edits.write
        ):
            yield f"{tenant.name} gets no CNI. If its cluster comes without one, set `cni: cilium`."
        common = _infrastructure.common_file(tenant.name)
        present = None if common in edits.write else tree.read(common)
        if present and tenant.settings.sops_keys and "decryption" not in present.body:
            yield f"Your {common} has no decryption. Add it before you put a Secret into infrastructure/common."
        folder = f"{_infrastructure.choices_folder(tenant.name)}/"
        for name in (PurePosixPath(path).stem for path in edits.remove if path.startswith(folder)):
            yield f"{tenant.name} no longer syncs infrastructure/{name}, but still runs it. Delete its objects by hand."
    for path in (path for path in tree.files("clusters") if path.endswith("/capi.yaml") and tenants):
        if path not in layout.files and applies_all_of_capi(tree, path):
            yield (
                f"{path} applies all of capi/, so that management cluster would also create these tenants. "
                "Move its manifests to a folder of their own, and correct its path."
            )
    yield from _unlisted(tree, layout)
    ignored = _process.attempt(["git", "-C", str(tree.root), "check-ignore", "--stdin"], stdin="\n".join(layout.files))
    if ignored.rc == 0:
        yield f"Git ignores {some(ignored.stdout.splitlines())}, which Flux needs. Correct .gitignore."


def _unlisted(tree: Tree, layout: Layout) -> Iterator[str]:
    """Where the user has put a kustomization.yaml, Flux applies only what that lists."""
    missing: dict[str, list[str]] = {}
    for path in (path for path, file in layout.files.items() if path.endswith(".yaml") and not file.seed):
        for folder in PurePosixPath(path).parents[:-2]:
            index = f"{folder}/kustomization.yaml"
            if index in layout.files:
                if path != index:
                    break
            elif present := tree.read(index):
                try:
                    listed = [
                        posixpath.normpath(f"{folder}/{entry}")
                        for entry in _yaml.load_map(present.body).get("resources") or []
                    ]
                except InvalidValue:
                    listed = []
                if not any(PurePosixPath(path).is_relative_to(entry) for entry in listed):
                    missing.setdefault(index, []).append(
                        posixpath.relpath(path, folder).removesuffix("/kustomization.yaml")
                    )
                break
    for index, paths in missing.items():
        yield f"Your {index} does not list {', '.join(paths)}. Add that to its resources, or Flux will not apply it."
