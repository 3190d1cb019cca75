import pytest
from lab_driver import DATA, eventually, pod

HOSTS = ("server1", "agent1", "agent2")
TEMPLATE = f"{DATA}/agent/etc/containerd/config-v3.toml.tmpl"
MANIFEST = f"{DATA}/server/manifests/kubemesh-nvidia-gpu.yaml"


def allocatable(lab):
    counts = {name: node["status"]["allocatable"].get("nvidia.com/gpu", "0") for name, node in lab.nodes().items()}
    return {name: int(count) for name, count in counts.items() if int(count)}


def gpu_labels(lab, node):
    labels = lab.nodes()[node]["metadata"]["labels"]
    return {key.removeprefix("nvidia.com/"): value for key, value in labels.items() if key.startswith("nvidia.com/")}


def plugin_nodes(lab):
    return {item["spec"]["nodeName"] for item in lab.get("pods -n nvidia-gpu")["items"]}


def boot_id(lab, name):
    return lab.sh(name, "cat /proc/sys/kernel/random/boot_id")


def finished(lab, name, **spec):
    """Run a pod that asks for one GPU and calls nvidia-smi, and return its phase."""
    wanted = pod(name, restartPolicy="Never", tolerations=[{"key": "gpu", "operator": "Exists"}], **spec)
    wanted["spec"]["containers"][0].update(command=["nvidia-smi"], resources={"limits": {"nvidia.com/gpu": 1}})
    lab.apply(wanted)
    return eventually(lambda: {lab.get(f"pod {name}")["status"]["phase"]} & {"Succeeded", "Failed"}).pop()


def test_the_kubelet_advertises_the_gpu_of_the_tainted_agent_and_a_pod_gets_it(lab):
    assert allocatable(lab) == {"agent1": 1}
    assert {"key": "gpu", "value": "true", "effect": "NoSchedule"} in lab.nodes()["agent1"]["spec"]["taints"]
    assert finished(lab, "with-class", runtimeClassName="nvidia") == "Succeeded"
    assert "NVIDIA GB10" in lab.kubectl("logs with-class")
    assert finished(lab, "without-class") == "Failed"
    lab.kubectl("delete pod with-class without-class")


def test_the_toolkit_came_before_the_first_start(lab):
    assert lab.sh("agent1", "journalctl -u rke2-agent --no-pager").count("Starting rke2-agent") == 1


def test_a_gb10_is_labelled_with_no_memory_figure(lab):
    """Fault 30."""
    assert gpu_labels(lab, "agent1") == {"gpu.present": "true", "gpu.product": "NVIDIA-GB10", "gpu.count": "1"}
    assert lab.nodes()["agent1"]["metadata"]["labels"]["rack"] == "r7"
    facts = lab.module("agent1", "node_gpu_facts")["ansible_facts"]["node_gpu"]
    assert (facts["state"], facts["count"], facts["gpus"][0]["memory_mib"]) == ("ready", 1, None)


@pytest.mark.parametrize(
    ("name", "package", "branch"),
    [("agent1", "nvidia-kernel-open-dkms", "595."), ("agent2", "nvidia-kernel-dkms", "550.")],
)
def test_each_host_has_its_own_driver(lab, name, package, branch):
    """Fault 31."""
    assert lab.sh(name, f"dpkg-query --show --showformat='${{Version}}' {package}").startswith(branch)
    assert {package, "libnvidia-ml1"} <= set(lab.sh(name, "apt-mark showhold").split())


def test_a_host_that_needs_a_reboot_is_named_and_not_rebooted(lab):
    before = boot_id(lab, "agent2")
    run = lab.site()
    assert "agent2: needs a reboot before its GPUs work: nouveau holds the GPU" in run
    assert (run.changed, boot_id(lab, "agent2")) == (set(), before)
    assert (lab.ready_nodes(), plugin_nodes(lab)) == (set(HOSTS), {"agent1"})


def test_an_allowed_reboot_drains_first_and_ends_with_time_slices(lab):
    before = {name: boot_id(lab, name) for name in ("agent1", "agent2")}
    run = lab.site(variables={"rke2_allow_reboot": True, "nvidia_gpu_test_pod": True})
    assert run.output.index("Drain the node]") < run.output.index("Reboot the host")
    assert [name for name in before if boot_id(lab, name) != before[name]] == ["agent2"]
    assert allocatable(lab) == {"agent1": 1, "agent2": 6}
    assert (gpu_labels(lab, "agent2")["gpu.count"], gpu_labels(lab, "agent2")["gpu.memory"]) == ("2", "8192")
    assert "agent2: offers 6 nvidia.com/gpu; test pod passed" in run
    assert not lab.nodes()["agent2"]["spec"].get("unschedulable")


def test_a_second_run_changes_nothing_and_runs_one_module_on_a_gpu_agent(lab):
    run = lab.site("-vvv")
    assert run.changed == set()
    assert run.output.count("<198.18.0.52> SSH: EXEC") == 1


def test_a_run_for_part_of_the_cluster_keeps_what_the_rest_needs(lab):
    before = lab.sh("server1", f"cat {MANIFEST}"), gpu_labels(lab, "agent2")
    assert lab.site("--limit=server1,agent2").changed == set()
    assert lab.site("--skip-tags=nvidia_gpu").changed == set()
    refused = lab.site("--limit=agent2", "--extra-vars=nvidia_gpu_time_slices=2", ok=False)
    assert "The GPU chart would change" in refused
    assert (lab.sh("server1", f"cat {MANIFEST}"), gpu_labels(lab, "agent2")) == before


def test_a_toolkit_that_comes_after_rke2_is_followed_by_a_safe_restart(lab):
    """Faults 28 and 29, with the role alone."""
    lab.sh("agent1", f"echo '{{{{ template \"base\" . }}}}' > {TEMPLATE}")
    lab.kubectl("delete pods -n nvidia-gpu --field-selector spec.nodeName=agent1")
    lab.sh("agent1", "apt-get purge -y nvidia-container-toolkit-base; systemctl restart rke2-agent")
    lab.kubectl("delete pods -n nvidia-gpu --field-selector spec.nodeName=agent1 --force")
    eventually(lambda: "agent1" not in allocatable(lab))
    assert lab.get("runtimeclass nvidia")["handler"] == "nvidia"
    before = lab.started(*HOSTS)

    with lab.conflict_with("agent1", "nvidia-container-toolkit-base"):
        assert "precious" in lab.play(lab.scenario / "role.yml", ok=False)

    run = lab.play(lab.scenario / "role.yml")

    assert "drain, restart (containerd has no nvidia handler yet)" in run
    assert [name for name in HOSTS if lab.started(name)[name] != before[name]] == ["agent1"]
    assert allocatable(lab) == {"agent1": 1, "agent2": 6}
    assert "config-v3.toml.tmpl is your own file and is left alone" in run
    assert lab.sh("agent1", f"cat {TEMPLATE}") == '{{ template "base" . }}'


def test_libraries_upgraded_under_the_module_need_a_reboot_and_are_held_again(lab):
    """Fault 32."""
    lab.sh("agent1", "rm /etc/apt/preferences.d/nvidia-driver-pin; apt-get upgrade -y; nvidia-smi")
    lab.sh("agent1", "apt-mark unhold $(apt-mark showhold); apt-get upgrade -y; ! nvidia-smi")
    run = lab.site()
    assert "agent1: needs a reboot before its GPUs work: the driver's libraries were changed" in run
    assert "libnvidia-ml1" in lab.sh("agent1", "apt-mark showhold")
    assert gpu_labels(lab, "agent1")["gpu.present"] == "true"
    assert lab.play("verify", ok=False).failed == {"agent1"}


@pytest.mark.long
def test_a_member_with_no_gpu_is_refused_and_a_gpu_outside_the_group_is_noted(lab):
    nodes = {"rke2_servers": ["server1"], "rke2_agents": ["agent1", "agent2"]}
    refused = lab.site(inventory=lab.inventory_with(**nodes, gpu_nodes=["server1"]), ok=False)
    assert "server1: is in gpu_nodes, but no NVIDIA GPU is on its PCI bus" in refused
    assert "never run together" in lab.site(variables={"nvidia_gpu_mode": "operator"}, ok=False)

    run = lab.site(inventory=lab.inventory_with(**nodes))
    assert "agent2: has 2 NVIDIA GPUs but is not in gpu_nodes" in run
    assert gpu_labels(lab, "agent2") == {}
    eventually(lambda: not lab.get("daemonsets -n nvidia-gpu")["items"])
