"""From a bare project to Slurm and back, with SUNK 7, since only SUNK needs GKE's workloads patched."""

import gzip
import hashlib
import json

import pytest
from lab_driver import eventually

LOCK = {"key": "sunk.coreweave.com/lock", "operator": "Exists", "effect": "NoExecute"}
GKES_OWN = {"key": "components.gke.io/gke-managed-components", "operator": "Exists"}


@pytest.fixture(scope="module", autouse=True)
def with_sunk(google):
    google.variables.update(sunk_backend="sunk", sunk_chart_version="7.5.0", gke_system_pool=False)


def tolerations(google):
    items = filter(is_gkes, google.get("deployments,statefulsets -A")["items"])
    return {item["metadata"]["name"]: item["spec"]["template"]["spec"]["tolerations"] for item in items}


def is_gkes(item):
    return item["spec"]["template"]["spec"]["containers"][0]["image"].startswith("gke.invalid/")


def test_check_mode_lists_what_would_be_created_and_makes_no_mutating_call(google):
    run = google.play("gke", "--check")
    assert "Account operator@example.com, project lab-project" in run
    for step in ("enable compute.googleapis.com", "create the Standard cluster slurm", "create pool cpu-4", "pool l4"):
        assert step in run
    assert google.mutations == []
    assert not google.kubeconfig.exists()


def test_a_global_gpu_quota_of_zero_stops_the_run_before_anything_costs_money(google):
    assert "GPUS_ALL_REGIONS in all regions has 0 free" in google.play(ok=False)
    assert [argv[:2] for argv in google.mutations] == [["services", "enable"]]


def test_so_does_a_profile_that_the_pools_are_too_small_for(google):
    with google.project() as project:
        project["limits"]["GPUS_ALL_REGIONS"] = 1
    assert "leaves jobs no memory" in google.play(ok=False, sunk_profile="production")
    assert [argv[:2] for argv in google.mutations] == [["services", "enable"]]


def test_the_next_run_resumes_and_ends_with_slurm_on_gkes_settings(google):
    run = google.play("gke", "-v")
    assert "port-forward service/slurm-login" in run
    assert "GKE may upgrade nodes each Saturday" in run
    assert "a-key-that-must-not-be-shown" not in run
    assert sorted(pool["name"] for pool in google["clusters"][0]["nodePools"]) == ["cpu-4", "l4"]

    claims = google.get("pvc -n tenant-slurm")["items"]
    assert {claim["spec"]["storageClassName"] for claim in claims} == {"premium-rwo", ""}
    values = json.loads(google.sh("helm", "get", "values", "slurm", "-n", "tenant-slurm", "-o", "json"))
    compute = values["compute"]
    assert compute["nodes"]["l4"]["gresGpu"] == "l4:1"
    assert {"name": "LD_LIBRARY_PATH", "value": "/usr/local/nvidia/lib64"} in compute["nodes"]["l4"]["env"]
    assert '"values": ["cpu-4"]' in json.dumps(values["controller"]["affinity"])
    assert (compute["pyxis"]["enabled"], compute["pyxis"]["appArmorProfile"]) == (True, "unconfined")
    assert google.get("daemonset slurm-seccomp -n tenant-slurm")["status"]["numberReady"] == 3
    assert "A job evicts kube-system/l7-default-backend from" in run


def test_the_users_gcloud_defaults_and_kubeconfig_are_as_they_were(google):
    assert google["config"] == {
        "core": {"account": "operator@example.com", "project": "another-project"},
        "container": {},
    }
    assert "current-context: my-own\n" in google.user["KUBECONFIG"].read_text()
    assert google.kubeconfig.stat().st_mode & 0o777 == 0o600


def test_gkes_workloads_keep_their_tolerations_and_gain_the_lock(google):
    found = tolerations(google)
    assert found.pop("l7-default-backend") == [GKES_OWN]
    assert len(found) == 8
    assert all(own == [GKES_OWN, LOCK] for own in found.values())
    assert LOCK in google.get("mysqlcluster slurm-mysql -n tenant-slurm")["spec"]["podTemplate"]["spec"]["tolerations"]


def test_cloud_monitoring_has_its_reader_dashboards_and_scrapes_that_pass_the_real_crd(google):
    scrapes = {m["namespace"] for m in (item["metadata"] for item in google.get("podmonitoring -A")["items"])}
    assert scrapes == {"tenant-slurm", "monitoring"}
    account = google.get("serviceaccount default -n monitoring")["metadata"]["annotations"]
    assert account["iam.gke.io/gcp-service-account"] == google["accounts"][-1]["email"]
    assert google.get("daemonset kubemesh-dcgm-exporter -n monitoring")["status"]["desiredNumberScheduled"] == 1
    assert len(google["dashboards"]) == 3


def test_a_second_run_changes_nothing_and_makes_no_mutating_call(google):
    # Kubernetes itself writes to the claim and its volume, up to 15 s after they appear.
    eventually(lambda: google.get("pvc slurm-home -n tenant-slurm")["status"]["phase"] == "Bound")
    mutations, versions = google.mutations, google.versions()
    assert not google.play().changed
    assert google.mutations == mutations
    assert google.versions() == versions


def test_sunk_yml_keeps_gkes_settings(google):
    versions = google.versions()
    run = google.play("sunk", sunk_kubeconfig=str(google.kubeconfig))
    assert "Nothing to change." in run and not run.changed
    assert google.versions() == versions


def a_backup(google):
    """The variables that restore one. Nothing can be loaded here, so it holds one empty file."""
    folder, content = google.home / "backups/slurm-20260101T000000Z", gzip.compress(b"")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "state.tar.gz").write_bytes(content)
    files = {"state.tar.gz": {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}}
    manifest = {"format": 1, "backend": "sunk", "cluster_name": "slurm", "slurm": "", "users": [], "accounting": None}
    (folder / "manifest.json").write_text(json.dumps({**manifest, "files": files}))
    where = {"sunk_kubeconfig": str(google.kubeconfig), "sunk_backup_dir": str(folder.parent)}
    return {**where, "sunk_restore_backup": "latest", "sunk_confirm": "slurm"}


def test_a_restore_stops_no_slurm_that_it_could_not_start_again(google):
    restore, versions = a_backup(google), google.versions()
    assert "- start Slurm" in google.play("sunk_restore", "--check", **restore)
    run = google.play("sunk_restore", ok=False, sunk_home_nfs="198.18.4.2:/home", **restore)
    assert "could not be started again after the restore. /home would change" in run
    assert google.versions() == versions


def test_a_slurm_of_an_earlier_release_is_left_alone_until_gke_yml_has_run(google):
    """The next test runs it."""
    record = json.loads(google.get("configmap kubemesh-slurm -n kube-system")["data"]["record"])
    del record["platform"]
    patch = json.dumps({"data": {"record": json.dumps(record)}})
    google.kubectl("patch", "configmap", "kubemesh-slurm", "-n", "kube-system", "--field-manager=kubemesh", "-p", patch)
    restore, versions = a_backup(google), google.versions()
    for playbook in ("sunk", "sunk_restore"):
        assert "Run playbooks/gke.yml once" in google.play(playbook, ok=False, **restore)
    assert google.versions() == versions


def test_a_run_repairs_what_an_upgrade_of_gke_took_back(google):
    before, patch = google.mutations, json.dumps({"spec": {"template": {"spec": {"tolerations": [GKES_OWN]}}}})
    for name in ("konnectivity-agent", "kube-dns"):
        google.kubectl("patch", "deployment", name, "-n", "kube-system", "--type=merge", "-p", patch)
    # As an earlier release might have left it: with a field that is no longer set.
    scrape = google.get("podmonitorings --all-namespaces")["items"][0]
    where = {key: scrape["metadata"][key] for key in ("name", "namespace", "labels")}
    earlier = {**scrape, "metadata": where, "spec": {**scrape["spec"], "limits": {"samples": 5}}}
    google.kubectl("apply", "--server-side", "--field-manager=kubemesh", "-f-", stdin=json.dumps(earlier))

    assert google.play().changed
    assert "limits" not in google.get(f"podmonitoring {where['name']} -n {where['namespace']}")["spec"]
    assert json.loads(google.get("configmap kubemesh-slurm -n kube-system")["data"]["record"])["platform"]
    assert tolerations(google)["konnectivity-agent"] == tolerations(google)["kube-dns"] == [GKES_OWN, LOCK]
    assert google.mutations == before


def test_a_login_that_has_expired_is_named(google):
    config = json.loads(google.servers.kubeconfig().read_text())
    config["users"][0]["user"] = {"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "false"}}
    (google.home / "expired").write_text(json.dumps(config))
    assert "run `gcloud auth login`" in google.play("sunk", ok=False, sunk_kubeconfig=str(google.home / "expired"))


def test_teardown_needs_the_clusters_name_and_lists_the_disks_that_stay(google):
    assert "gke_teardown_confirm=slurm" in google.play("gke_teardown", ok=False, gke_teardown_confirm="yes")
    assert google["clusters"]
    claim = {f"kubernetes.io/created-for/pvc/{key}": name for key, name in (("namespace", "ns"), ("name", "home"))}
    with google.project() as project:
        labels = {"goog-k8s-cluster-name": "slurm"}
        project["disks"].append({"name": "pvc-1", "sizeGb": "10", "labels": labels, "description": json.dumps(claim)})
    google.kubectl("create", "service", "loadbalancer", "login", "--tcp=22")
    google.kubeconfig.unlink()
    run = google.play("gke_teardown", gke_teardown_confirm="slurm")
    assert "deleted the Service default/login" in run and "login" not in google.kubectl("get", "services")
    assert "Disk of ns/home, 10 GiB: gcloud compute disks delete pvc-1" in run
    assert (google["clusters"], google["dashboards"], google["accounts"]) == ([], [], [])
    assert not google.kubeconfig.exists()
