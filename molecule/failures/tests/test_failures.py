"""Each failing run has 600 s to wait, and says that it stopped waiting before then."""

from lab_driver import STATE, eventually, pod, the_kubeconfig_works
from own_charts import helm_chart, revisions

KUBECONFIG = STATE / "kubeconfig"
VIP = {"rke2_api_vip": "198.18.0.100"}
# No lab host can resolve this name. The lab's registry answers, and lacks the image.
UNREACHABLE, MISSING = "registry.invalid/kube-vip:v1", "198.18.0.2:5000/missing:v1"


def site(lab, *args, ok=True, **variables):
    login = {"auth": {"username": "puller", "password": "lab-registry-password"}, "tls": {"insecure_skip_verify": True}}
    return lab.site(*args, ok=ok, variables={"rke2_registries": {"configs": {"198.18.0.2:5000": login}}, **variables})


def causes(lab, *args, **variables):
    said = site(lab, *args, ok=False, **variables).output
    assert "Waiting would not help" in said
    return " ".join(said.split())


def test_a_control_plane_image_that_cannot_be_pulled_is_named(lab):
    lab.serve("registry")
    said = causes(lab, rke2_server_config={"etcd-image": MISSING})
    assert f"pod kube-system/etcd-server1 cannot pull {MISSING}" in said
    assert "not found" in said


def test_cilium_s_image_is_named_as_the_reason_why_no_node_is_ready(lab):
    lab.control("wipe", "server1")
    image = {"repository": MISSING.rpartition(":")[0], "tag": "v1"}
    said = causes(lab, rke2_chart_values={"rke2-cilium": {"image": image}})
    assert "pod kube-system/cilium-" in said
    assert f"cannot pull {MISSING}" in said


def test_the_device_plugin_s_image_is_named_and_the_mended_inventory_passes(lab):
    image = {"repository": MISSING.rpartition(":")[0], "tag": "v1"}
    said = causes(lab, nvidia_gpu_chart_values={"image": image})
    assert "pod nvidia-gpu/nvidia-device-plugin-" in said
    assert f"cannot pull {MISSING}" in said
    site(lab)


def test_a_failed_upgrade_of_cilium_is_reported_although_its_job_succeeds(lab):
    said = causes(lab, rke2_chart_values={"rke2-cilium": {"operator": {"replicas": -1}}})
    assert "must be greater than or equal to 0" in said
    site(lab)
    assert revisions(lab, "rke2-cilium")[-1] == "deployed"


def test_no_server_restarts_under_a_helm_job(lab):
    hook = pod("slow", restartPolicy="Never")
    hook["spec"]["containers"][0]["command"] = ["sleep", "50"]
    hook["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    lab.apply(helm_chart("slow", hook, bootstrap=True))
    eventually(lambda: revisions(lab, "slow") == ["pending-install"])
    site(lab, "-e", "rke2_drain=false", rke2_server_config={"etcd-snapshot-retention": 7})
    (job,) = lab.get("pods -n kube-system -l job-name=helm-install-slow")["items"]
    ended = job["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"]
    started = lab.sh("server1", "systemctl show rke2-server --timestamp=unix --value -p ExecMainStartTimestamp")
    assert int(lab.sh("server1", f"date -d {ended} +%s")) <= int(started.removeprefix("@"))
    assert revisions(lab, "slow") == ["deployed"]
    lab.kubectl("delete pod slow")


def test_an_api_address_that_never_comes_up_leaves_the_kubeconfig_as_it_was(lab):
    before = KUBECONFIG.read_text()
    said = causes(lab, **VIP, rke2_api_vip_image=UNREACHABLE)
    assert "pod kube-system/kubemesh-api-vip-" in said
    assert f"cannot pull {UNREACHABLE}" in said
    assert KUBECONFIG.read_text() == before
    assert the_kubeconfig_works()


def test_with_an_image_that_can_be_pulled_the_kubeconfig_moves_to_the_address(lab):
    site(lab, **VIP)
    assert "https://198.18.0.100:6443" in KUBECONFIG.read_text()
    assert the_kubeconfig_works()


def test_a_working_address_is_not_given_up_for_an_image_that_cannot_be_pulled(lab):
    before = lab.disk_state("server1"), lab.kubectl("get pods -n kube-system -o name")
    run = site(lab, **VIP, rke2_api_vip_image=MISSING, ok=False)
    assert f"cannot pull {MISSING}" in " ".join(run.output.split())
    assert lab.disk_state("server1") == before[0]
    eventually(lambda: lab.kubectl("get pods -n kube-system -o name") == before[1])
    assert the_kubeconfig_works()
