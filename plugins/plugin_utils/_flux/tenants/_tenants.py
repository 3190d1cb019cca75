"""flux_tenants: each entry, checked, with the settings of the Flux that the tenant gets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ....module_utils._base import _secrets
from ....module_utils._base._data import Vars
from ....module_utils._kube._api import Ref
from ..._base import _spec
from ..._base._errors import InvalidValue, suggestion
from ..._base._local_files import LocalFiles
from ..._base.kube import _labels
from .. import _settings
from .._settings import Settings
from . import _cni, _infrastructure, _kubeconfig

KUSTOMIZATION, RESOURCE_SET = METHODS = ("kustomization", "cluster_resource_set")
# Each stands for the flux_* variable of its name, for this tenant alone.
OVERRIDES = ("git_ssh_key", "git_username", "git_password", "sops_key", "registry", "toleration_keys", "cluster_domain")
TEXTS = ("name", "namespace", "method", "kubeconfig", "context", "kubeconfig_secret")
KEYS = (*TEXTS, "cni", "infrastructure", "allow_new_source", *OVERRIDES)
# The top folders of the repository that belong to no one cluster.
SHARED_FOLDERS = ("capi", "clusterconfig", "infrastructure")


@dataclass
class Tenant:
    name: str
    namespace: str
    method: str
    kubeconfig_secret: str
    settings: Settings
    kubeconfig: Vars | None = field(default=None, repr=False)  # None for a cluster of Cluster API
    cni: _cni.Cni | None = field(default=None, repr=False)
    infrastructure: list[str] = field(default_factory=list)  # folders of infrastructure/, besides common
    allow_new_source: bool = False

    @property
    def secret_ref(self) -> Ref:
        """Where the management cluster has its kubeconfig."""
        return Ref("v1", "Secret", self.kubeconfig_secret, self.namespace)


def parse(settings: Settings, local: LocalFiles) -> tuple[list[Tenant], list[str]]:
    """The tenants that are sound, and every problem."""
    tenants, problems = [], []
    for number, written in enumerate(settings["flux_tenants"] or [], start=1):
        entry = {"name": written} if isinstance(written, str) else written
        if not isinstance(entry, dict) or not entry.get("name"):
            problems.append(f"flux_tenants: entry {number} has no name. Give a name, or a map with the key name.")
            continue
        found: list[str] = []
        tenant = _tenant(
            {key: value for key, value in entry.items() if value not in (None, "")}, settings, local, found
        )
        secrets = list(_secrets.within(entry))
        problems += [_secrets.blanked(f"tenant {entry['name']}: {problem}", *secrets) for problem in found]
        tenants += [] if found else [tenant]
    return tenants, [*problems, *_clashes(tenants, settings["flux_git_path"])]


def _tenant(entry: Vars, base: Settings, local: LocalFiles, problems: list[str]) -> Tenant:
    for key in entry:
        if key not in KEYS:
            fix = suggestion(str(key), KEYS, f"Use any of: {', '.join(KEYS)}.")
            problems.append(f'"{key}" is not a key of a tenant. {fix}')
        elif key in TEXTS and not isinstance(entry[key], str):
            problems.append(f"{key} was not read as text. Give one value, in quotes.")
    texts = {key: entry[key] for key in TEXTS if isinstance(entry.get(key), str)}
    name = str(entry["name"])
    tenant = Tenant(
        name,
        texts.get("namespace", "clusters"),
        texts.get("method", KUSTOMIZATION),
        texts.get("kubeconfig_secret", f"{name}-kubeconfig"),
        _own_settings(name, entry, base, local, problems),
    )
    problems += _shape_problems(tenant, texts)
    try:
        if "kubeconfig" in texts:
            text = _settings.text_or_file(texts["kubeconfig"], local)
            tenant.kubeconfig = _kubeconfig.usable(text, texts.get("context"))
    except InvalidValue as error:
        problems.append(f"kubeconfig {error}")
    readers: _settings.Refiners = {
        "cni": lambda written: _cni.parse(written, local),
        "infrastructure": _infrastructure.parse,
        "allow_new_source": _spec.boolean,
    }
    for key in (key for key in readers if key in entry):
        try:
            setattr(tenant, key, readers[key](entry[key]))
        except InvalidValue as error:
            problems.append(f"{key} {error}")
    return tenant


def _own_settings(name: str, entry: Vars, base: Settings, local: LocalFiles, problems: list[str]) -> Settings:
    # Not the management cluster's SOPS key, with which a tenant could read every other's kubeconfig.
    fresh = {"flux_git_path": f"clusters/{name}", "flux_sops_key": None, "flux_cluster_domain": "cluster.local"}
    values, checks = {**base.values, **fresh}, _settings.refiners(local)
    for key in (key for key in OVERRIDES if key in entry):
        try:
            values[f"flux_{key}"] = checks.get(f"flux_{key}", str)(_spec.coerce(f"flux_{key}", entry[key]))
        except InvalidValue as error:
            problems.append(f"{key} {error}")
    if not base.problems:
        found = (*_settings.git_problems(values), *_settings.sops_problems(values))
        problems += [problem.removeprefix("flux_") for problem in found]
    return Settings(values)


def _shape_problems(tenant: Tenant, texts: dict[str, str]) -> Iterator[str]:
    # Flux puts a Kustomization's name, which is this one and a suffix, into a label of at most 63 characters.
    for key, value, most in (("name", tenant.name, 50), ("namespace", tenant.namespace, 63)):
        if not re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", value) or len(value) > most:
            yield f'{key} is "{value}". Use up to {most} lower-case letters, digits and "-".'
    if "kubeconfig_secret" in texts and not _labels.is_dns_name(tenant.kubeconfig_secret):
        yield f'kubeconfig_secret is "{tenant.kubeconfig_secret}". Give a Secret\'s name, without its namespace.'
    if tenant.method not in METHODS:
        yield f'method is "{tenant.method}". Use one of: {", ".join(METHODS)}.'
    if {"kubeconfig", "kubeconfig_secret"} <= texts.keys():
        yield "kubeconfig and kubeconfig_secret are both set. Keep one."
    if "context" in texts and "kubeconfig" not in texts:
        yield "context is set, and kubeconfig is not. Name the file, or remove context."
    if tenant.method == RESOURCE_SET and texts.keys() & {"kubeconfig", "kubeconfig_secret"}:
        yield "a ClusterResourceSet reaches only clusters of Cluster API. Remove the kubeconfig, or the method."


def _clashes(tenants: list[Tenant], management_path: str) -> Iterator[str]:
    claims: dict[tuple[str, str], list[str]] = {}
    for tenant in tenants:
        claims.setdefault(("name", tenant.name), []).append(tenant.name)
        server = tenant.kubeconfig and _kubeconfig.server(tenant.kubeconfig)
        claims.setdefault(("cluster", server or f"{tenant.namespace}/{tenant.kubeconfig_secret}"), []).append(
            tenant.name
        )
    for (what, value), names in claims.items():
        if len(names) > 1 and (what == "name" or len(set(names)) > 1):
            yield f'The tenants {", ".join(names)} have the same {what}, "{value}". List each cluster once.'
    own = PurePosixPath(management_path)
    for folder in map(PurePosixPath, [*SHARED_FOLDERS, *(f"clusters/{tenant.name}" for tenant in tenants)]):
        if folder.is_relative_to(own) or own.is_relative_to(folder):
            yield (
                f'flux_git_path is "{own}", so the management cluster would share {folder} with a tenant. '
                "Give it a folder of its own under clusters/, and no tenant its name."
            )
            return
