"""From blank hosts to a user's job, with the Slinky backend."""

import pytest
from lab_driver import STATE, eventually
from slurm_driver import LOCK, User, deployment, lasting_pods, releases, secret

HOSTS = ("server1", "agent1", "agent2")
ada = User("ada", "198.18.0.200")


def partition_of(node):
    (own,) = set(ada.sh(f"sinfo -hN -n {node} -o %R").split()) - {"all"}
    return own


def jobs():
    return ada.sh("sacct --allusers -XnP -S now-1day -o jobid,jobname,state").splitlines()


def test_check_mode_on_blank_hosts_writes_nothing(lab):
    before = lab.disk_state(*HOSTS)
    lab.site("--check")
    assert lab.disk_state(*HOSTS) == before


def test_one_run_ends_with_the_way_in(lab):
    summary = lab.site().summary
    assert "Slurm: Changed, as the plan above says." in summary
    assert "ada@198.18.0.200" in "".join(summary)
    assert ada.sh("id -u; pwd").split() == ["2001", "/home/ada"]
    eventually(lambda: ada.nodes() == {"agent1": "idle", "agent2": "idle"}, 10)


def test_the_user_submits_a_job_and_reads_its_output_from_home(lab):
    ada.sh("echo 'from the login pod' > input")
    job = ada.sh(f"sbatch --parsable -p {partition_of('agent1')} --wrap 'cat input; id -un; hostname'")
    eventually(lambda: ada.state_of(job) == "COMPLETED")
    assert ada.sh(f"cat /home/ada/slurm-{job}.out").splitlines() == ["from the login pod", "ada", "agent1"]
    assert ada.sh(f"sacct -XnP -j {job} -o user,account") == "ada|physics"


@pytest.mark.parametrize("name", ["root", "grace"])
def test_the_users_key_opens_no_other_account(name):
    assert User(name, ada.address).is_refused()


def test_a_job_gets_the_gpus_of_its_pod(lab):
    """Fault 33."""
    pods = lab.get("pods -n slurm -l app.kubernetes.io/name=slurmd")["items"]
    limits = {pod["spec"]["nodeName"]: pod["spec"]["containers"][0]["resources"]["limits"] for pod in pods}
    assert {node: own.get("nvidia.com/gpu") for node, own in limits.items()} == {"agent1": None, "agent2": "2"}
    assert ada.sh("sinfo -hN -p all -o %G").split() == ["(null)", "gpu:gtx_1080:2(S:0)"]

    devices, *cards = ada.sh("srun --gres=gpu:2 sh -c 'echo $CUDA_VISIBLE_DEVICES; nvidia-smi -L'").splitlines()
    assert devices == "0,1"
    assert cards == lab.sh("agent2", "nvidia-smi -L").splitlines()
    # The run's own verification did the same.
    assert "gres/gpu=2" in ada.sh("sacct -XnP -S now-1day --name kubemesh-verify --state CD -E now -o alloctres")


def test_raw_values_with_a_gpu_limit_and_no_gres_are_refused(lab):
    """Fault 33."""
    before, group = releases(lab), partition_of("agent2")
    values = {"slurm": {"nodesets": {group: {"extraConfMap": {"Gres": None}}}}}
    run = lab.play("sunk", ok=False, variables={"sunk_chart_values": values})
    assert group in run
    assert "Gres" in run
    assert releases(lab) == before


@pytest.mark.long
def test_an_nfs_client_that_would_cost_another_package_stops_the_run(lab):
    before, change = releases(lab), {"sunk_chart_values": {"moco": {"replicaCount": 2}}}
    lab.sh("agent1", "dpkg --purge nfs-common")
    with lab.conflict_with("agent1", "nfs-common"):
        run = lab.play("sunk", variables=change, ok=False)
    assert "apt would remove precious." in run
    assert releases(lab) == before
    assert lab.play("sunk").changed == {"agent1"}


def test_each_scrape_finds_a_pod_with_its_port(lab):
    found = {}
    for monitor in lab.get("podmonitors --all-namespaces")["items"]:
        spec = monitor["spec"]
        selector = ",".join(f"{key}={value}" for key, value in spec["selector"]["matchLabels"].items())
        (pod,) = lab.get(f"pods -n {spec['namespaceSelector']['matchNames'][0]} -l {selector}")["items"]
        container, endpoint = pod["spec"]["containers"][0], spec["podMetricsEndpoints"][0]
        port = next(port["containerPort"] for port in container["ports"] if port["name"] == endpoint["port"])
        found[container["name"]] = lab.sh("server1", f"curl -fsS {pod['status']['podIP']}:{port}{endpoint['path']}")
    assert "slurm_nodes 2" in found["slurmctld"]
    assert found["dcgm-exporter"].count("DCGM_FI_DEV_GPU_TEMP{") == 2


def test_a_second_run_changes_nothing_submits_no_job_and_leaves_the_users_workload_alone(lab):
    lab.apply(deployment("shop", "agent1"))
    lab.kubectl("rollout status deployment/shop --timeout=60s")
    before = lasting_pods(lab), releases(lab), jobs()
    (temporary := lab.scratch / "tmp").mkdir()
    run = lab.site("-vvv", "--diff", env={"TMPDIR": str(temporary)})
    assert [path for path in temporary.rglob("*") if path.is_file()] == []  # such as a copy of the admin's key
    assert run.changed == set()
    assert (lasting_pods(lab), releases(lab), jobs()) == before

    kept = {"moco-slurm-db": "WRITABLE_PASSWORD", "slurm-directory-client": "bind-password"}
    assert [name for name, key in kept.items() if secret(lab, "slurm", name, key) in run] == []


def test_the_audit_names_the_users_workload_and_nothing_of_ours(lab):
    kubeconfig = str(STATE / "kubeconfig")
    result = lab.module("localhost", "slurm_lock", kubeconfig=kubeconfig, nodes=list(HOSTS))
    assert [(each["namespace"], each["name"]) for each in result["exposed"]] == [("default", "shop")]
    assert not result["changed"]


def test_the_lock_taint_evicts_the_users_workload_and_nothing_of_ours(lab):
    job, before = ada.start_job(), lasting_pods(lab)
    ours = {name: uid for name, uid in before.items() if not name.startswith("default/")}
    assert {name.partition("/")[0] for name in ours} >= {"kube-system", "slurm", "slinky", "monitoring", "cert-manager"}

    # On every node, since the scheduler chooses where each pod runs.
    lab.kubectl(f"taint nodes --all {LOCK}=true:NoExecute")
    eventually(lambda: not before.items() - ours.items() & lasting_pods(lab).items())
    ada.end_job(job)
    assert ada.sh("srun hostname") in ("agent1", "agent2")
    assert lasting_pods(lab).items() >= ours.items()


@pytest.mark.long
def test_download_puts_the_charts_and_their_images_into_the_air_gap_folder_and_a_run_takes_them_from_there(lab):
    folder = lab.scratch / "air-gap"
    variables = {"rke2_artifacts_dir": str(folder), "rke2_architectures": "amd64"}
    lab.play("download", variables=variables)
    assert len(list(folder.glob("charts/*.tgz"))) == len(releases(lab))
    assert {"docker.io/osixia/openldap:1.5.0", "ghcr.io/cybozu-go/moco:0.36.0"} <= {
        *(folder / "images.txt").read_text().split()
    }

    change = {**variables, "sunk_chart_mirror": "", "sunk_chart_values": {"moco": {"replicaCount": 2}}}
    assert "reconfigure the chart moco" in lab.play("sunk", "--check", variables=change)
    (folder / "charts/moco-0.26.0.tgz").unlink()
    assert f"there is no file {folder}/charts/moco-0.26.0.tgz" in lab.play(
        "sunk", "--check", variables=change, ok=False
    )
