"""The form of the plan. The roles read it as `__rke2_plan`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TypedDict

from ....module_utils._base._data import Vars
from ....module_utils._kube._nodes import Metadata
from ....module_utils._operations._maintenance import Move
from ..._base._plans import BasePlan
from ._api_steps import KubeconfigTarget
from ._other_runs import Lock
from ._shared import Placement
from ._waves import Wave
from .host._host_steps import Steps


class Channel(TypedDict):
    host: str
    url: str


class Server(TypedDict):
    host: str
    node: str
    data_dir: str
    member: bool
    etcd: bool
    api: bool


class Cilium(TypedDict):
    kube_proxy_replacement: bool
    annotations: dict[str, str]


class Lease(TypedDict):
    identity: str
    replaces: str  # a holder that is known to be gone
    seconds: int
    at_start: bool  # there is an API to hold it in before the first wave
    release: bool  # otherwise an operation holds it, to its own end


class Reported(TypedDict):
    """A node with an error is left out of every wait, and fails the run at the end."""

    role: str
    name: str
    address: str
    error: str
    status: str  # with an error, or for a node in maintenance, which is not waited for either
    causes: list[str]  # plain ones, to be named first if the node has a problem


class Share(TypedDict):
    """An add-on's part of the plan. Each adds fields of its own."""

    hosts: list[str]  # those on which its role runs, once the nodes are up
    changes: list[str]  # for people. With any, the plan has work.


@dataclass
class Plan(BasePlan):
    """Holds no secret. The manifests' text, which may, is returned beside it."""

    ask_channel: Channel | None = None  # when set, nothing else is decided yet
    name: str = ""
    api_server: str = ""
    version: str = ""
    new_cluster: bool = False
    timeout: int = 0
    has_work: bool = False
    only_verifies: bool = False
    lasting_notes: list[str] = field(default_factory=list)  # those that still hold after the run
    hosts: dict[str, Steps] = field(default_factory=dict)
    waves: list[Wave] = field(default_factory=list)
    manifests: dict[str, Placement] = field(default_factory=dict)
    copies_differ: bool = False  # whether RKE2 may rewrite a manifest on one server and not on another
    metadata: list[Metadata] = field(default_factory=list)
    maintenance: list[Move] = field(default_factory=list)
    kubeconfig: KubeconfigTarget | None = None
    cilium: Cilium | None = None  # None with another CNI
    addons: dict[str, Share] = field(default_factory=dict)  # of those that have anything to do or to verify
    addon_roles: list[str] = field(default_factory=list)  # those of them that run as roles, in order
    first_slurm: bool = False
    has_slurm: bool = False
    lease: Lease | None = None
    lock: Lock | None = None
    servers: list[Server] = field(default_factory=list)  # those that run or will, the best for API work first
    token_server: Server | None = None
    nodes: dict[str, Reported] = field(default_factory=dict)  # the hosts to verify and report on

    def as_dict(self) -> Vars:
        return asdict(self)

    @classmethod
    def from_dict(cls, registered: Vars) -> Plan:
        hosts = {name: Steps(**steps) for name, steps in registered["hosts"].items()}
        return cls(**{**registered, "hosts": hosts, "waves": [Wave(**wave) for wave in registered["waves"]]})
