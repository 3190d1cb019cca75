"""Which SOPS key opens which folder.

All tenants share one age key, so that adding a tenant needs no Secret encrypted again. It is made on the first run and
kept in Git, encrypted for the management cluster's key.
"""

from __future__ import annotations

import base64
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ....module_utils._base import _process
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ..._base import _yaml
from ..._base._errors import some
from .. import _objects, _sops
from .._settings import SHARED_KEY, Settings
from ._tenants import Tenant
from ._tree import Tree, slug

FOLDER = "infrastructure/flux/keys"
_RECIPIENT = "kubemesh.cluster/recipient"
_FOR_TENANTS = "^(infrastructure|clusters)/"
_EVERY_FILE = r"\.ya?ml$"  # the last rule of earlier releases, for the management cluster's key

Recipients = Callable[[_sops.Key], list[str]]


@dataclass(frozen=True)
class SharedKey:
    identity: str = field(repr=False)
    recipient: str

    @property
    def secret(self) -> Object:
        """Only the form in which it is kept. No cluster applies this one."""
        item = _objects.secret("tenants", _objects.SYSTEM, {SHARED_KEY: self.identity})
        item["metadata"]["annotations"][_RECIPIENT] = self.recipient
        return item


def path(settings: Settings) -> str:
    return f"{FOLDER}/{slug(settings['flux_git_path'].removeprefix('clusters/'))}.sops.yaml"


def shared_key(settings: Settings, tree: Tree, sops: _sops.Sops) -> SharedKey | None:
    """None on a controller that has only gpg, until one with age has made the key."""
    if not (present := tree.read(path(settings))):
        if not shutil.which(_sops.AGE_KEYGEN.name):
            return None
        made = _process.run([_sops.AGE_KEYGEN.name]).stdout
        return SharedKey(made, _process.run([_sops.AGE_KEYGEN.name, "-y"], stdin=made).stdout.strip())
    try:
        item = sops.read(present.body)
        return SharedKey(
            base64.b64decode(item["data"][SHARED_KEY]).decode(), item["metadata"]["annotations"][_RECIPIENT]
        )
    except (KeyError, TypeError, ValueError):
        raise KubemeshError(
            f"{tree.root / path(settings)} holds the tenants' key, and flux_sops_key cannot decrypt it. Put the former "
            "key into flux_sops_key too. If that is lost, delete the file and encrypt the tenants' Secrets anew."
        ) from None


def _shared_recipients(tree: Tree, shared: SharedKey | None) -> list[str]:
    """With those of other management clusters in the repository."""
    bodies = [present.body for each in tree.files(FOLDER) if (present := tree.read(each))]
    found = {key for body in bodies for key in re.findall(rf"{re.escape(_RECIPIENT)}: (age1\w+)", body)}
    return sorted({*found, *([shared.recipient] if shared else [])})


def _rule(pattern: str, **keys: list[str]) -> Object:
    listed = {kind: ",".join(each) for kind, each in keys.items() if each}
    return {"path_regex": pattern, "encrypted_regex": _sops.ENCRYPTED_FIELDS, **listed}


def rules(
    settings: Settings, tree: Tree, tenants: list[Tenant], capi: str, recipients: Recipients, shared: SharedKey | None
) -> list[Object]:
    """For .sops.yaml. sops takes the first rule that matches, and refuses a file that none does."""
    key, found = settings["flux_sops_key"], {}
    present = tree.read(".sops.yaml")
    # Detached tenants and other management clusters go on syncing.
    for rule in _yaml.load_map(present.body)["creation_rules"] if present and present.ours else []:
        if rule["path_regex"] not in (_EVERY_FILE, _FOR_TENANTS):
            found[rule["path_regex"]] = rule
    for tenant in tenants:
        pattern = f"(^|/)clusters/{tenant.name}/"
        found.pop(pattern, None)
        if own := tenant.settings["flux_sops_key"]:
            found[pattern] = _rule(pattern, **{own.kind: recipients(own)})
    for folder in (settings["flux_git_path"], capi, "clusterconfig", FOLDER):
        pattern = f"^{re.escape(folder)}/"
        found[pattern] = _rule(pattern, **{key.kind: recipients(key)})
    listed = [found[pattern] for pattern in sorted(found)]
    if for_tenants := _shared_recipients(tree, shared):
        # The management key too, so that whoever has it can edit these files.
        keys = {"age": for_tenants}
        keys[key.kind] = [*keys.get(key.kind, []), *recipients(key)]
        listed.append(_rule(_FOR_TENANTS, **keys))
    return listed


def notes(tree: Tree, tenants: list[Tenant], recipients: Recipients, shared: SharedKey | None) -> Iterator[str]:
    if tenants and not shared:
        yield "The tenants have no key for Secrets in infrastructure/. Install age, and run again."
    for tenant in tenants:
        if paths := list(_unreadable(tree, tenant, recipients, shared)):
            yield f"{tenant.name} cannot decrypt {some(paths)}. Run `sops updatekeys` on each before you commit."


def _unreadable(tree: Tree, tenant: Tenant, recipients: Recipients, shared: SharedKey | None) -> Iterator[str]:
    """The encrypted files that the tenant applies, and none of its keys opens."""
    own = tenant.settings["flux_sops_key"]
    keys = {*(recipients(own) if own else []), *([shared.recipient] if shared else [])}
    for folder in (
        f"clusters/{tenant.name}",
        *(f"infrastructure/{name}" for name in ("common", *tenant.infrastructure)),
    ):
        for each in tree.files(folder):
            present = tree.read(each) if each.endswith((".yaml", ".yml")) else None
            listed = _sops.recipients_of(present.body) if present and "sops:" in present.body else set()
            if listed and not listed & keys:
                yield each
