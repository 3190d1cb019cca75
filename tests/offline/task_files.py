"""The Jinja expressions in the roles and playbooks, and the Python types of what they read."""

import dataclasses
import types
import typing

import jinja2
import yaml
from jinja2 import nodes
from offline import ROOT

from ansible_collections.kubemesh.cluster.plugins.module_utils._cilium._cilium import Health
from ansible_collections.kubemesh.cluster.plugins.module_utils._cilium._l2 import Status
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2._verify import Verified
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._plans import Shown
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._cilium._addon import L2Share
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux._changes import Work as FluxWork
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._addon import Work as GpuWork
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import (
    _client,
    _encryption_key,
    _remove,
    _reset,
    _restore,
    _rotate,
    _snapshot,
)
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations._operation import HeldLease, Operation
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._other_runs import Lock
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._plan import Plan, Server, Share
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._shared import Placement
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._waves import Wave
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan.host._host_steps import Steps
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run._progress import Outlook
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan._stages import STAGES
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.run._steps import Target

FILES = [*ROOT.glob("roles/*/tasks/*.yml"), *ROOT.glob("roles/*/vars/*.yml"), *ROOT.glob("playbooks/*.yml")]
CONDITIONS = ("when", "failed_when", "changed_when", "until", "break_when")
_OPERATIONS = (_client.ClientSteps, _remove.RemovalSteps, _reset.ResetSteps, _restore.LookSteps, _restore.RestoreSteps)
_OPERATIONS += (_rotate.CertificateSteps, _rotate.TokenSteps, _snapshot.SnapshotSteps, _encryption_key.KeySteps)
_SHARES = {addon.name: typing.get_args(addon.__orig_bases__[0])[0] for addon in ADDONS}
# A dict stands for a type with these fields.
TYPES = {
    "ansible_check_mode": bool,
    "__rke2_plan": Plan,
    "__rke2_planned": {
        "plan": Plan,
        "outlook": Outlook,
        "shown": Shown,
        **dict.fromkeys(("manifests", "changes", "stats"), typing.Any),
    },
    "__rke2_host": Steps,
    "__rke2_wave": Wave,
    "__rke2_progress": Outlook,
    "__rke2_verified": {**typing.get_type_hints(Verified), "cilium": Health, "l2": Status},
    "__rke2_server_manifests": Placement,
    "__rke2_operation": {**typing.get_type_hints(Operation), "shown": typing.Any, "timeout": int},
    "__rke2_operations_held": HeldLease,
    "__rke2_lock": Lock,
    "__rke2_operations_host": Steps,
    "__rke2_operations_steps": {key: kind for each in _OPERATIONS for key, kind in typing.get_type_hints(each).items()},
    "__cilium_l2_plan": L2Share,
    "__cilium_l2_server": Server,
    "__nvidia_gpu_plan": GpuWork,
    "__sunk_cluster": Target,
    "__sunk_stages": dict.fromkeys(STAGES, list),
    "__flux_work": FluxWork,
}


def entries(data):
    """Every key with its value, at any depth."""
    pairs = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for key, value in pairs:
        yield key, value
        yield from entries(value)


def everything():
    return [(path, *entry) for path in FILES for entry in entries(yaml.safe_load(path.read_text()))]


def conditions():
    found = [(path, value) for path, key, value in everything() if key in CONDITIONS]
    return [(path, each) for path, value in found for each in (value if isinstance(value, list) else [value])]


def parsed(expression):
    return jinja2.Environment().parse(f"{{{{ {expression} }}}}").body[0].nodes[0]


def expressions():
    texts = [(path, value) for path, _, value in everything() if isinstance(value, str) and "{{" in value]
    texts += [(path, f"{{{{ {condition} }}}}") for path, condition in conditions()]
    return [(path, jinja2.Environment().parse(text)) for path, text in texts]


def may_be_none(kind):
    return typing.get_origin(kind) in (typing.Union, types.UnionType) and type(None) in typing.get_args(kind)


def type_of(node):
    """None when it is unknown. Raises KeyError for a field that its type lacks."""
    if isinstance(node, nodes.Name):
        return TYPES.get(node.name)
    if not isinstance(node, (nodes.Getattr, nodes.Getitem)):
        return None
    owner = type_of(node.node)
    key = node.attr if isinstance(node, nodes.Getattr) else getattr(node.arg, "value", None)
    owner = typing.get_args(owner)[0] if may_be_none(owner) else owner
    if owner == dict[str, Share] and key:
        return _SHARES[key]
    if typing.get_origin(owner) in (dict, list):
        return owner if isinstance(getattr(node, "arg", None), nodes.Slice) else typing.get_args(owner)[-1]
    if dataclasses.is_dataclass(owner) or typing.is_typeddict(owner):
        owner = typing.get_type_hints(owner)
    return owner[key] if isinstance(owner, dict) else None
