"""Hosts as the module rke2_observe reports them, and a cluster that follows a plan, for tests of the planner."""

import copy
import os

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.module_utils._host import _machine
from ansible_collections.kubemesh.cluster.plugins.module_utils._host._machine import Machine
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube import _nodes
from ansible_collections.kubemesh.cluster.plugins.module_utils._observe import Observation
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _shape
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2._installation import Installation
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._local_files import LocalFiles
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _addon, _phases
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._planning import Request
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._state import Cluster, Host
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan.host import _node_config
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _config, _inventory
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings._slurm_outline import Outline

OLD, NOW, NEW = "v1.33.10+rke2r1", "v1.34.3+rke2r1", "v1.35.7+rke2r1"
SERVER_TOKEN, AGENT_TOKEN = f"K10{'a' * 64}::server:MARKER-server", f"K10{'a' * 64}::node:MARKER-agent"
ETCD_ONLY = {"disable-apiserver": True, "disable-controller-manager": True, "disable-scheduler": True}
STOPPED = {"loaded": True, "state": "inactive", "enabled": False}


def settings(role="server", folder=".", **variables):
    return _addon.settings(ADDONS, role, variables, variables, LocalFiles([str(folder)]))


def due(steps):
    return {name: step for name, step in (steps or {}).items() if step}


def address(text, interface="eth0", **more):
    ip, _, prefix = text.partition("/")
    return {"address": ip, "prefix": int(prefix or 24), "interface": interface, "secondary": False, "up": True, **more}


def blank(name, ip) -> Observation:
    machine: Machine = {
        "hostname": name,
        "os": {"id": "ubuntu", "like": "debian", "version": "24.04"},
        "machine": "x86_64",
        "kernel": "6.8.0-51-generic",
        "selinux_enforcing": False,
        "selinux_policy": False,
        "selinux_aliases": [],
        "package_manager": None,
        "netfilter": ["iptables", "nft"],
        "transactional": False,
        "upstream_repository": False,
        "units": [],
        "firewalls": {},
        "untracked": [],
        "files": {},
        "fapolicyd_rules": [],
        "etcd_account": False,
        "default_route": True,
        "prefix": _paths.PREFIX,
        "free_bytes": 100 << 30,
        "disk_bytes": 200 << 30,
        "prefix_writable": True,
        "interfaces": ["lo", "eth0"],
        "addresses": [address(ip)],
        "listening": [22],
        "modules": {"overlay": "loaded", "br_netfilter": "loadable"},
        "modules_at_boot": [],
        "sysctls": dict.fromkeys(_machine.SYSCTLS, 0),
        "sysctls_at_boot": {},
    }
    rke2: Installation = dict.fromkeys(
        ("binary", "version", "running", "ca", "token", "agent_token", "kubeconfig", "l2_staged")
    )
    rke2.update(dict.fromkeys(("server_data", "etcd_data", "agent_data", "node_password"), False))
    rke2.update(renew_certificates=False, restoring=False, token_retired=False)
    rke2.update(data_dir_exists=False, missing_snapshot_dir=None, snapshot_dir="/snapshots", lock=None)
    rke2.update(files={}, exposed=[], manifests={}, images={}, first_expiry=None, last_snapshot=None)
    rke2.update(encryption_keys=[], last_words=[])
    rke2.update(data_dir=_paths.DEFAULT_DATA_DIR, services={"server": dict(STOPPED), "agent": dict(STOPPED)})
    rest = {"gpu": {"facts": {"count": 0, "gpus": []}}, "etcd": None, "cluster": None, "missing_files": []}
    rest["host_files"] = {}
    return Observation(machine=machine, rke2=rke2, time=1e9, clock=[-0.1, 0.1], reached_at=[], **rest)


class Site:
    """Hosts s1.. and a1... Tests edit `seen`, `variables` and `host_variables`, and call `plan`."""

    def __init__(self, servers=1, agents=0, **variables):
        self.servers = [f"s{n}" for n in range(1, servers + 1)]
        self.agents = [f"a{n}" for n in range(1, agents + 1)]
        self.seen = {name: blank(name, f"203.0.113.{n}") for n, name in enumerate(self.servers + self.agents, 1)}
        self.variables = {"rke2_version": NOW, "rke2_kubeconfig_path": "", **variables}
        self.host_variables, self.slurm, self.addons = {}, Outline(), ADDONS
        self.unreachable, self.etcd_running = set(), set()
        self.etcd_members, self.nodes = [], {}
        self.api = {"charts": [], "chart_configs": [], "lease": None, "l2": {"versions": {}, "objects": []}}
        self.api.update(gpu_workloads=[], lists={}, local_volumes=[], slurm_effects={})

    def role(self, name):
        return "server" if name in self.servers else "agent"

    def rke2(self, name):
        return self.seen[name]["rke2"]

    def shape(self, name):
        return _shape.of(_config.effective(self.rke2(name)["files"]).get)

    def has_quorum(self):
        running = [member for member in self.etcd_members if member["node"] in self.etcd_running]
        return len(running) > len(self.etcd_members) // 2

    def _observed(self, name):
        seen = copy.deepcopy(self.seen[name])
        if seen["rke2"]["server_data"]:
            shape, running = self.shape(name), name in self.etcd_running
            works = (running if shape.etcd else bool(seen["rke2"]["running"])) and (shape.external or self.has_quorum())
            seen["etcd"] = {"healthy": works, "members": self.etcd_members if running else None} if shape.etcd else None
            seen["cluster"] = {**self.api, "nodes": self.nodes} if works and shape.api and self.api else None
        return seen

    def cluster(self, limit=None):
        inside = [name for name in self.servers + self.agents if limit is None or name in limit]
        resolved = {n: settings(self.role(n), **{**self.variables, **self.host_variables.get(n, {})}) for n in inside}
        groups = {"all": list(self.seen), "rke2_servers": self.servers, "rke2_agents": self.agents}
        inventory = _inventory.Inventory(groups, "rke2_servers", "rke2_agents", resolved, self.slurm)
        assert _addon.inventory_problems(ADDONS, inventory) == []
        hosts = {
            name: Host(name, self.role(name), resolved.get(name), None, "no route")
            if name in self.unreachable
            else Host(name, self.role(name), resolved.get(name), self._observed(name))
            for name in {*inside, *self.servers}
        }
        return Cluster(inventory, hosts)

    def plan(self, limit=None, **request):
        self.planned_for = self.cluster(limit)
        plan, self.manifests = _phases.make(self.planned_for, Request(**request), self.addons)
        return plan

    def refusal(self, limit=None, **request):
        return "\n".join(self.plan(limit, **request).refusals)

    def order(self, limit=None):
        plan = self.plan(limit)
        assert plan.refusals == []
        return [(wave.action, *wave.hosts) for wave in plan.waves]

    def converge(self, limit=None):
        plan = self.plan(limit)
        assert plan.refusals == []
        self.prepare(plan)
        for wave in plan.waves:
            for name in wave.hosts:
                self.take_turn(name, plan.hosts[name])
        for wanted in plan.metadata:
            node = self.nodes[wanted["name"]]
            patch = _nodes.metadata_patch(node, wanted["labels"], wanted["taints"], wanted["registered_taints"])
            node["labels"].update(patch.get("metadata", {}).get("labels", {}))
            node["taints"] = patch.get("spec", node)["taints"]
            node["managed"] = patch.get("metadata", {}).get("annotations", {}).get(_nodes.MANAGED, node["managed"])
        return self

    def prepare(self, plan):
        for name, steps in plan.hosts.items():
            if steps.kernel:
                machine = self.seen[name]["machine"]
                machine["modules"] = dict.fromkeys(machine["modules"], "loaded")
                machine["modules_at_boot"] = steps.kernel["modules_at_boot"].splitlines() or machine["modules_at_boot"]
                machine["sysctls"].update(steps.kernel["sysctls"])
                machine["sysctls_at_boot"].update({key: str(value) for key, value in steps.kernel["sysctls"].items()})
            self.seen[name]["rke2"]["images"].update(
                {file: os.path.getsize(path) for file, path in (steps.images or {}).get("copy", {}).items()}
            )
            for firewall, rules in (steps.firewall or {}).get("allow", {}).items():
                self.seen[name]["machine"]["firewalls"][firewall] += rules
            if steps.firewall and steps.firewall["untrack"]:
                self.seen[name]["machine"]["untracked"] = steps.firewall["untrack"]
        for name, step in plan.manifests.items():
            held = self.rke2(name)["manifests"]
            held.update({file: self.manifests[file] for file in step["write"]})
            for file in step["remove"]:
                del held[file]

    def write_files(self, name, steps):
        rke2 = self.rke2(name)
        own = "" if steps.action == "found" else SERVER_TOKEN
        tokens = (
            _node_config.credentials(steps.role, steps.credentials, own, AGENT_TOKEN) if steps.credentials else None
        )
        wanted = _node_config.files(
            self.planned_for.hosts[name].wanted, steps.config, steps.no_proxy, tokens, rke2["files"]
        )
        rke2["files"] = _node_config.overlay(rke2["files"], wanted)
        if steps.install:
            rke2.update(binary="/usr/local/bin/rke2" if steps.release else "/usr/bin/rke2", version=steps.version)
        for file in (steps.images or {}).get("remove", []):
            del rke2["images"][file]

    def take_turn(self, name, steps):
        self.write_files(name, steps)
        if steps.action not in ("refresh", "defer"):
            self.start(name, steps.node_name, steps.node_ip)

    def start(self, name, node=None, node_ip=None):
        rke2, role, node = self.rke2(name), self.role(name), node or name
        node_ip = node_ip or [self.seen[name]["machine"]["addresses"][0]["address"]]
        rke2["services"][role] = {"loaded": True, "state": "active", "enabled": True}
        rke2.update(
            running={"format": 1, "invocation": "1", "version": rke2["version"], "files": dict(rke2["files"])},
            ca="the CA",
        )
        rke2.update(agent_data=True, node_password=True)
        if role == "server":
            rke2.update(server_data=True, token=SERVER_TOKEN, agent_token=AGENT_TOKEN)
        if role == "server" and self.shape(name).etcd:
            rke2.update(etcd_data=True)
            self.etcd_running.add(name)
            if node not in [member["node"] for member in self.etcd_members]:
                self.etcd_members.append(
                    {"name": f"{node}-1a2b3c4d", "node": node, "address": node_ip[0], "learner": False}
                )
        ready = {"conditions": [{"type": "Ready", "status": "True"}]}
        self.nodes.setdefault(node, _nodes.summary({"metadata": {"name": node}, "status": ready}))
        self.nodes[node].update(version=rke2["version"], addresses=node_ip)

    def stop(self, name, etcd_too=True):
        self.rke2(name)["services"][self.role(name)]["state"] = "inactive"
        self.rke2(name)["running"] = None
        if etcd_too:
            self.etcd_running.discard(name)

    def wipe(self, name, forget=False):
        self.seen[name] = blank(name, self.seen[name]["machine"]["addresses"][0]["address"])
        self.etcd_running.discard(name)
        if forget:
            self.etcd_members = [member for member in self.etcd_members if member["node"] != name]
            self.nodes.pop(name, None)
