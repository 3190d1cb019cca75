import jsonschema
import pytest
import yaml
from gpu_hosts import settings

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._cluster import (
    allocatable,
    node_labels,
    plan_cluster,
)
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._settings import check_host, problems

TAINT = {"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}


def gpu(name="NVIDIA GeForce GTX 1080", memory=8192, profiles=(), driver="nvidia"):
    return {
        "name": name,
        "memory_mib": memory,
        "kernel_driver": driver,
        "mig_mode": "enabled" if profiles else None,
        "mig_devices": [{"profile": profile} for profile in profiles],
    }


def facts(*gpus, state="ready"):
    return {"state": state, "gpus": list(gpus)}


def plan(*hosts, complete=True, current=(), workloads=()):
    return plan_cluster(hosts, complete=complete, current=current, workloads=workloads)


def values(planned):
    return yaml.safe_load(planned.objects[1]["spec"]["valuesContent"])


def test_labels_say_product_count_and_memory():
    assert node_labels(settings(), facts(gpu(), gpu(), gpu(driver="vfio-pci")), {}) == {
        "nvidia.com/gpu.present": "true",
        "nvidia.com/gpu.product": "NVIDIA-GeForce-GTX-1080",
        "nvidia.com/gpu.count": "2",
        "nvidia.com/gpu.memory": "8192",
    }


def test_unlike_gpus_are_labelled_mixed_with_the_memory_that_any_of_them_has():
    labels = node_labels(settings(), facts(gpu(), gpu("NVIDIA L4", 23034)), {})
    assert (labels["nvidia.com/gpu.product"], labels["nvidia.com/gpu.memory"]) == ("mixed", "8192")


def test_a_gb10_has_no_memory_label():
    """Fault 30."""
    assert "nvidia.com/gpu.memory" not in node_labels(settings(), facts(gpu("NVIDIA GB10", None)), {})


def test_node_whose_driver_does_not_work_keeps_the_labels_it_has():
    waiting = facts(gpu(None, None), state="reboot_needed")
    had = node_labels(settings(time_slices=2), facts(gpu()), {})
    assert node_labels(settings(), waiting, {}) == {}
    assert node_labels(settings(), waiting, {**had, "other": "label"}) == had


def test_operator_mode_leaves_the_operators_labels_to_it():
    assert node_labels(settings(mode="operator"), facts(gpu()), {}) == {"kubemesh.cluster/gpu-operator": "true"}


@pytest.mark.parametrize(
    ("overrides", "gpus", "expected"),
    [
        ({}, [gpu(), gpu(), gpu(driver="vfio-pci")], {"gpu": 2}),
        ({"time_slices": 4}, [gpu(), gpu()], {"gpu": 8}),
        ({"mig_strategy": "single", "time_slices": 2}, [gpu(profiles=["1g.10gb"] * 7)], {"gpu": 14}),
        (
            {"mig_strategy": "mixed", "time_slices": 3},
            [gpu(), gpu(profiles=["3g.40gb", "1g.10gb+me", "1g.10gb", "1g.10gb"])],
            {"gpu": 3, "mig-3g.40gb": 1, "mig-1g.10gb.me": 1, "mig-1g.10gb": 2},
        ),
    ],
)
def test_allocatable_follows_slices_and_mig(overrides, gpus, expected):
    wanted = {f"nvidia.com/{name}": count for name, count in expected.items()}
    assert allocatable(settings(**overrides), facts(*gpus)) == wanted


def test_plugin_runs_on_gpu_nodes_only_under_the_nvidia_class_and_tolerates_their_taints(upstream):
    defaults = yaml.safe_load((upstream / "charts/nvidia-device-plugin-0.20.0.values.yaml").read_text())
    planned = plan(settings(), settings(taints=["gpu=true:NoSchedule", "example.com/slow:NoExecute"]))
    ours, labels = values(planned), node_labels(settings(), facts(gpu()), {})

    assert ours.keys() <= defaults.keys()
    assert planned.objects[1]["spec"]["targetNamespace"] == planned.objects[0]["metadata"]["name"] != "default"
    assert ours["runtimeClassName"] == "nvidia"
    assert ours["nodeSelector"].items() <= labels.items()
    terms = defaults["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    assert any(all(labels.get(need["key"]) in need["values"] for need in term["matchExpressions"]) for term in terms)
    slow = {"key": "example.com/slow", "operator": "Exists", "effect": "NoExecute"}
    assert all(toleration in ours["tolerations"] for toleration in [TAINT, slow, *defaults["tolerations"]])
    assert "config" not in ours


@pytest.mark.parametrize("overrides", [{}, {"mode": "operator"}, {"chart_repo": "oci://registry.example/charts"}])
def test_helm_chart_fits_its_crd(upstream, overrides):
    crd = yaml.safe_load((upstream / "crds/helm.cattle.io_helmcharts.yaml").read_text())
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec = plan(settings(**overrides)).objects[1]["spec"]
    jsonschema.validate(spec, {**schema, "additionalProperties": False})
    assert ("repo" in spec) != spec["chart"].startswith("oci://")


def test_each_host_picks_its_own_config_by_label():
    hosts = [settings(), settings(time_slices=4), settings(mig_strategy="mixed")]
    config = values(plan(*hosts))["config"]
    chosen = [
        node_labels(host, facts(gpu()), {}).get("nvidia.com/device-plugin.config", config["default"]) for host in hosts
    ]
    plain, sliced, mig = (yaml.safe_load(config["map"][name]) for name in chosen)
    assert plain == {"version": "v1", "flags": {"migStrategy": "none"}}
    assert sliced["sharing"] == {"timeSlicing": {"resources": [{"name": "nvidia.com/gpu", "replicas": 4}]}}
    assert mig == {"version": "v1", "flags": {"migStrategy": "mixed"}}


@pytest.mark.parametrize("mode", ["device_plugin", "operator"])
def test_hosts_outside_the_limit_keep_their_tolerations_and_configs(mode):
    own = {"tolerations": [{"key": "own", "operator": "Exists"}]}
    shared = {"mode": mode, "chart_values": own if mode == "device_plugin" else {"daemonsets": own}}
    plain, special = settings(**shared), settings(taints=["gpu=true:NoSchedule"], time_slices=2, **shared)
    both = plan(plain, special).objects

    assert plan(special, plain).objects == both
    assert plan(plain, complete=False, current=both).objects == both
    assert plan(complete=False, current=both).objects == both
    assert plan(plain, current=both).objects == plan(plain).objects != both


def test_removal_drops_the_chart_and_keeps_the_namespace():
    current = plan(settings()).objects
    assert [item["kind"] for item in plan(current=current).objects] == ["Namespace"]
    assert plan(settings(mode="none"), current=current).objects == current[:1]
    assert plan().objects == plan(settings(mode="none")).objects == []


def test_operator_brings_neither_driver_nor_toolkit():
    ours = values(plan(settings(mode="operator", taints=["gpu=true:NoSchedule"])))
    assert ours["driver"] == ours["toolkit"] == {"enabled": False}
    assert TAINT in ours["daemonsets"]["tolerations"]
    assert TAINT in ours["node-feature-discovery"]["worker"]["tolerations"]


@pytest.mark.parametrize("strategy", ["none", "single", "mixed"])
def test_the_operator_gets_the_one_mig_strategy_in_use_also_under_a_limit(strategy):
    plain, split = settings(mode="operator"), settings(mode="operator", mig_strategy=strategy, time_slices=2)
    whole = plan(plain, split)
    assert values(whole)["mig"] == {"strategy": strategy}
    assert plan(plain, complete=False, current=whole.objects).objects == whole.objects


def test_the_operator_refuses_two_mig_strategies_unless_it_runs_with_them_already():
    single, mixed = (settings(mode="operator", mig_strategy=name) for name in ("single", "mixed"))
    assert 'is "single" on some GPU hosts and "mixed" on others' in plan(single, mixed).refusals[0]
    assert plan(mixed, complete=False, current=plan(single).objects).refusals
    assert not plan(settings(mig_strategy="single"), settings(mig_strategy="mixed")).refusals

    running = plan(single)
    held = values(running)
    held["mig"]["strategy"] = ""
    held["devicePlugin"]["config"]["data"] |= values(plan(mixed))["devicePlugin"]["config"]["data"]
    running.objects[1]["spec"]["valuesContent"] = yaml.safe_dump(held)
    assert values(plan(single, mixed, current=running.objects)) == held


def test_plugin_and_operator_never_run_together():
    current = plan(settings()).objects
    running = {"kind": "DaemonSet", "mode": "device_plugin", "namespace": "nvidia-gpu", "name": "nvidia-device-plugin"}
    operator = settings(mode="operator")
    assert not plan(settings(), current=current, workloads=[running]).refusals
    assert "nvidia_gpu_mode=none" in plan(operator, current=current).refusals[0]
    assert "still being removed" in plan(operator, current=current[:1], workloads=[running]).refusals[0]
    assert plan(operator, current=current[:1]).objects[1]["metadata"]["name"] == "gpu-operator"


def test_someone_elses_operator_is_refused_unless_nothing_is_to_be_deployed():
    theirs = [{"kind": "Deployment", "mode": "operator", "namespace": "gpu-operator", "name": "gpu-operator"}]
    assert "gpu-operator/gpu-operator already manages" in plan(settings(), workloads=theirs).refusals[0]
    assert not plan(settings(mode="none"), workloads=theirs).refusals


def test_users_values_are_merged_and_serialised():
    text = 'x: "y"\n{{ z }}'
    ours = values(plan(settings(chart_values={"nodeSelector": {"zone": "n"}, "podAnnotations": {"note": text}})))
    assert ours["nodeSelector"] == {"nvidia.com/gpu.present": "true", "zone": "n"}
    assert ours["podAnnotations"] == {"note": text}


@pytest.mark.parametrize(
    "overrides",
    [
        {"chart_version": "0.17.3"},
        {"chart_version": "v0.9.0"},
        {"chart_values": {"image": {"tag": "v0.17.1-ubi9"}}},
        {"mode": "operator", "chart_version": "v25.3.4"},
        {"mode": "operator", "chart_values": {"devicePlugin": {"version": "v0.17.0"}}},
    ],
)
def test_a_plugin_that_would_crash_on_a_gb10_is_refused(overrides):
    """Fault 30."""
    (problem,) = check_host(settings(**overrides))
    assert "reports no memory" in problem


@pytest.mark.parametrize("overrides", [{}, {"chart_version": "0.17.4"}, {"mode": "none"}, {"driver_branch": "580"}])
def test_good_settings_pass(overrides):
    assert check_host(settings(**overrides)) == []


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("driver_branch", "580.173.02", 'is "580.173.02". Give "auto" or a branch'),
        ("toolkit_version", "1.2", 'is "1.2"'),
        ("toolkit_repo_url", "mirror.example/nvidia", "https://"),
        ("driver_repo_url", "https://mirror.example\nTrusted: yes", "https://"),
        ("driver_repo_url", "https://me:hunter2@mirror.example", "holds a password"),
        ("time_slices", 0, "1 means no sharing"),
        ("chart_values", {"migStrategy": "mixed"}, "nvidia_gpu_mig_strategy"),
        ("chart_values", {"tolerations": None}, "not a list"),
    ],
)
def test_bad_setting_is_named_with_its_fix(name, value, said):
    (problem,) = check_host(settings(**{name: value}))
    assert problem.startswith(f"nvidia_gpu_{name} ")
    assert said in problem
    assert "hunter2" not in problem


def test_hosts_must_agree_on_the_chart_but_not_on_sharing():
    def check(**second):
        return list(problems({"gpu_nodes": ["a", "b"]}, ["a", "b"], {"a": settings(), "b": settings(**second)}))

    assert check(time_slices=2) == []
    assert "nvidia_gpu_mode differs between a and b" in check(mode="operator")[0][1]
    assert [host for host, _problem in check(time_slices=0)] == ["b"]


def test_gpu_host_must_be_a_node():
    ((host, problem),) = problems({"gpu_nodes": ["b"]}, ["a"], {"a": settings()})
    assert (host, "neither a server nor an agent" in problem) == ("b", True)


@pytest.mark.parametrize(("group", "refused"), [("gpu-nodes", True), ("gpu_node", True), ("cpu_nodes", False)])
def test_misspelt_group_is_refused(group, refused):
    assert bool(list(problems({group: ["a"]}, ["a"], {"a": settings()}))) == refused
