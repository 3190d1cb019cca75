"""GPU hosts in the whole plan: order, reboots, --limit and --tags, and the verdict at the end."""

import pytest
import yaml
from gpu_hosts import GB10, GTX_1080, Host, settings
from planning import Site

from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu import _runtime_class
from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu._host import observe
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._addon import MANIFEST, Work
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._verdict import Verdict
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _plan_text
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings._slurm_outline import Outline


class GpuSite(Site):
    def __init__(self, servers, agents, variables=(), **gpus):
        super().__init__(servers, agents, **dict(variables))
        self.gpu_nodes = list(gpus)
        self.api["lists"] = {_runtime_class.LIST: [{"metadata": {"name": "nvidia"}}]}
        for name, seen in gpus.items():
            self.seen[name]["gpu"] = seen

    def cluster(self, limit=None):
        cluster = super().cluster(limit)
        cluster.inventory.groups["gpu_nodes"] = self.gpu_nodes
        return cluster


@pytest.fixture
def seen(tmp_path_factory, monkeypatch):
    """What is observed on a host in each state."""

    def look(state):
        host = Host(tmp_path_factory.mktemp("host"), monkeypatch)
        host.card(GB10 if state == "blank" else GTX_1080, driver="nouveau" if state == "nouveau" else None)
        if state not in ("blank", "nouveau"):
            host.working().toolkit(handler=state != "no handler")
        if state == "mismatch":
            host.says("nvidia-smi", "Driver/library version mismatch", 18)
        return observe(True)

    return look


def running(seen, servers, agents, *gpu_nodes):
    return GpuSite(servers, agents, **{name: seen("ready") for name in gpu_nodes}).converge()


def test_only_sunks_gpu_hosts_get_nvidia_as_their_default_runtime_whatever_the_tags(seen):
    site = running(seen, 1, 3, "a1", "a2")
    site.slurm = Outline("slurm_nodes", ["a1", "a3"], locks=True)
    assert [name for name, steps in site.plan().hosts.items() if "default-runtime" in steps.config] == ["a1"]
    assert site.plan(parts=("rke2_agent",)).waves == []
    assert site.converge().plan(parts=("rke2_agent",)).waves == []
    assert "default-runtime: nvidia" in site.rke2("a1")["files"]["/etc/rancher/rke2/config.yaml"]


def test_cluster_without_gpus_has_no_gpu_step_and_no_manifest():
    site = Site(1, 1)
    assert "nvidia_gpu" not in site.plan().addons
    assert MANIFEST not in site.manifests


def test_second_run_has_nothing_to_do(seen):
    site = running(seen, 1, 1, "a1")
    assert site.nodes["a1"]["labels"]["nvidia.com/gpu.count"] == "1"
    assert not site.plan().has_work


def test_a_missing_runtime_class_is_restored(seen):
    site = running(seen, 1, 1, "a1")
    site.api["lists"] = {}
    assert site.plan().addons["nvidia_gpu"]["changes"] == ["restore the RuntimeClass nvidia"]


def test_the_runtime_class_that_our_operator_owns_is_restored_when_the_operator_leaves(seen):
    site = running(seen, 1, 1, "a1")
    site.api["lists"][_runtime_class.LIST][0]["metadata"]["ownerReferences"] = [{"kind": "ClusterPolicy"}]
    site.api["gpu_workloads"] = [{"kind": "Deployment", "mode": "operator", "namespace": "nvidia-gpu", "name": "x"}]
    site.variables["nvidia_gpu_mode"] = "none"
    share = site.plan().addons["nvidia_gpu"]
    assert (share["runtime_class"], share["operator_leaves"]) == (True, True)


def test_a_failed_upgrade_of_the_gpu_chart_does_not_uninstall_it(seen):
    chart = list(yaml.safe_load_all(running(seen, 1, 1, "a1").manifests[MANIFEST]))[-1]
    assert chart["spec"]["failurePolicy"] in ("abort", "retry")


def test_new_host_reboots_before_its_first_start_and_only_if_allowed(seen):
    site = GpuSite(1, 2, a1=seen("blank"), a2=seen("nouveau"))
    work = site.plan().addons["nvidia_gpu"]["work"]
    assert [("reboot" in work[name].tasks, bool(work[name].awaits_reboot)) for name in work] == [
        (False, False),
        (False, True),
    ]
    site.variables["rke2_allow_reboot"] = True
    assert site.plan().addons["nvidia_gpu"]["work"]["a2"].tasks == ["apt", "nouveau", "activate", "services", "reboot"]
    assert site.order() == [("found", "s1"), ("join", "a1", "a2")]


def test_gpu_servers_reboot_one_at_a_time_behind_the_quorum_check(seen):
    site = running(seen, 3, 0, "s1", "s2")
    site.seen["s1"]["gpu"] = site.seen["s2"]["gpu"] = seen("mismatch")
    assert site.order() == []
    site.variables["rke2_allow_reboot"] = True
    plan = site.plan()
    assert [(wave.action, wave.hosts, wave.guarded) for wave in plan.waves] == [
        ("restart", [name], True) for name in ("s1", "s2")
    ]
    assert (plan.hosts["s1"].drain, plan.hosts["s1"].while_drained) == (
        True,
        [{"role": "nvidia_gpu", "tasks": "reboot"}],
    )
    assert _plan_text.per_host(plan)["s1"].count("reboot") == 1
    site.unreachable.add("s3")
    assert site.refusal()


def test_no_reboot_where_no_restart_is_allowed(seen):
    site = running(seen, 1, 1, "a1")
    site.seen["a1"]["gpu"] = seen("mismatch")
    site.variables.update(rke2_allow_reboot=True, rke2_allow_restart=False)
    work = site.plan().addons["nvidia_gpu"]["work"]["a1"]
    assert (site.plan().hosts["a1"].while_drained, work.tasks, bool(work.awaits_reboot)) == ([], [], True)


def test_the_role_alone_restarts_safely_and_applies_no_other_change(seen):
    """Fault 29."""
    site = running(seen, 1, 2, "a1")
    site.seen["a1"]["gpu"] = seen("no handler")
    plan = site.plan(["a1", "a2"], parts=("nvidia_gpu",))
    assert [(wave.action, wave.hosts, wave.lease) for wave in plan.waves] == [("restart", ["a1"], True)]
    assert plan.hosts["a1"].drain
    site.variables["rke2_config"] = {"debug": True}
    assert "a1: RKE2 itself has changes due" in site.refusal(["a1"], parts=("nvidia_gpu",))


def test_role_alone_does_not_join_a_host(seen):
    site = running(seen, 1, 1, "a1")
    site.wipe("a1", forget=True)
    site.seen["a1"]["gpu"] = seen("blank")
    assert "has not joined" in site.refusal(parts=("nvidia_gpu",))


def test_like_gpu_host_joins_under_limit_and_an_unlike_one_needs_the_servers(seen):
    site = running(seen, 1, 2, "a1")
    site.wipe("a2", forget=True)
    site.seen["a2"]["gpu"] = seen("blank")
    site.gpu_nodes.append("a2")
    assert site.order(["a2"]) == [("join", "a2")]
    site.host_variables["a2"] = {"rke2_node_taints": ["gpu=true:NoSchedule"]}
    assert "The GPU chart would change" in site.refusal(["a2"])
    assert site.plan(["s1", "a2"]).manifests["s1"]["write"] == [MANIFEST]


@pytest.mark.parametrize("parts", [("rke2_server", "rke2_agent"), ()])
def test_run_for_other_roles_keeps_labels_and_chart(seen, parts):
    site = running(seen, 1, 1, "a1")
    site.variables["nvidia_gpu_mode"] = "none"
    assert not site.plan(parts=parts).has_work


def test_the_plugin_is_privileged_while_a_gpu_host_enforces_selinux(seen):
    def context():
        __, chart = yaml.safe_load_all(site.converge().manifests[MANIFEST])
        return yaml.safe_load(chart["spec"]["valuesContent"]).get("securityContext")

    site = running(seen, 1, 2, "a1", "a2")
    site.seen["s1"]["machine"].update(selinux_enforcing=True, selinux_policy=True)
    assert context() is None
    site.seen["a1"]["machine"].update(selinux_enforcing=True, selinux_policy=True)
    assert context() == {"privileged": True}
    assert not site.plan(["s1", "a2"]).has_work
    site.variables["nvidia_gpu_chart_values"] = {"securityContext": (own := {"allowPrivilegeEscalation": False})}
    assert context() == own
    del site.variables["nvidia_gpu_chart_values"]
    site.seen["a1"]["machine"]["selinux_enforcing"] = False
    assert context() is None


def verdict(host, work=(), checked=(), **overrides):
    found = Verdict()
    found.add(
        "GR1080", "gr1080", {**settings(**overrides), "rke2_node_labels": {"rack": "7"}}, host, Work(**dict(work))
    )
    return found, found.result(dict(checked))


def test_freshly_installed_host_is_labelled_without_losing_the_users_labels(seen):
    found, _result = verdict(seen("ready"), {"look_again": True}, time_slices=2)
    assert {"rack": "7", "nvidia.com/gpu.memory": "8192"}.items() <= found.metadata[0]["labels"].items()
    assert found.expected[0]["resources"] == {"nvidia.com/gpu": 2}


def test_waiting_for_the_user_is_not_a_failure_but_anything_else_is(seen):
    assert "needs a reboot" in verdict(seen("mismatch"), {"awaits_reboot": "why"})[1]["lines"][0]
    assert verdict(seen("no handler"), {"awaits_restart": True})[1]["node_problems"] == {}
    assert "loaded module" in verdict(seen("mismatch"))[1]["node_problems"]["gr1080"]
    assert "no nvidia handler" in verdict(seen("no handler"))[1]["node_problems"]["gr1080"]
    short = {"gr1080": {"problem": "too few"}}
    assert verdict(seen("ready"), checked=short)[1]["node_problems"] == {"gr1080": "GPU: too few"}


def test_nothing_is_expected_of_a_node_when_nothing_is_deployed(seen):
    assert verdict(seen("ready"), mode="none")[0].expected == []
