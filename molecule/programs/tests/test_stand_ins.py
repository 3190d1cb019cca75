"""What each stand-in has in common with its program, traps included. It needs the cluster of test_cluster.py."""

import json
import time

import pytest
from lab_driver import eventually, pod
from own_charts import config_map, helm_chart, revisions
from slurm_driver import User, in_pod, secret, slurm_pod

ada = User("ada", "198.18.0.200")


def is_true(item, kind):
    return any(
        (each["type"], each["status"]) == (kind, "True") for each in item.get("status", {}).get("conditions", [])
    )


def patch(lab, what, **change):
    return lab.kubectl(f"patch {what} --type=merge -p '{json.dumps(change)}'")


def test_the_helm_controller_installs_aborts_retries_and_uninstalls(lab):
    def chart(data, policy):
        return helm_chart("trial", {**config_map("trial"), "data": data}, failurePolicy=policy)

    def word():
        return lab.kubectl("get configmap trial --ignore-not-found -o jsonpath={.data.word}")

    def jobs():
        return lab.kubectl("get pods -n kube-system -l job-name=helm-install-trial -o json")

    lab.apply(chart({"word": "one"}, "abort"))
    eventually(lambda: revisions(lab, "trial") == ["deployed"], 120)
    assert lab.get("helmchart -n kube-system trial")["status"]["jobName"] == "helm-install-trial"

    lab.apply(chart({"no spaces": "in a key"}, "abort"))
    eventually(lambda: "waiting for operator intervention" in jobs(), 120)
    assert (revisions(lab, "trial"), word()) == (["deployed", "failed"], "one")

    lab.apply(chart({"no spaces": "in a key"}, "retry"))
    eventually(lambda: revisions(lab, "trial").count("failed") >= 3, 120)
    assert '"exitCode": 1' not in jobs()

    lab.apply(chart({"word": "two"}, "retry"))
    eventually(lambda: revisions(lab, "trial")[-1] == "deployed" and word() == "two", 120)
    lab.kubectl("delete helmchart -n kube-system trial --timeout=120s")
    assert (revisions(lab, "trial"), word()) == ([], "")


def test_kube_vip_holds_the_address_with_the_lease_and_lets_go_when_its_pod_ends(lab):
    def holders():
        servers = ("server1", "server2", "server3")
        return [name for name in servers if " 198.18.0.100/32" in lab.sh(name, "ip -brief address show eth0")]

    def leader():
        return lab.get("lease -n kube-system kubemesh-api-vip")["spec"].get("holderIdentity")

    (first,) = holders()
    assert leader() == first
    daemon_set = lab.kubectl("get daemonsets -n kube-system -l app.kubernetes.io/name=kubemesh-api-vip -o name")
    lab.kubectl(f"label node {first} away=true")
    others = {"key": "away", "operator": "DoesNotExist"}
    path = "/spec/template/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution"
    added = [{"op": "add", "path": f"{path}/nodeSelectorTerms/0/matchExpressions/-", "value": others}]
    lab.kubectl(f"patch -n kube-system {daemon_set} --type=json -p '{json.dumps(added)}'")
    eventually(lambda: first != leader() and holders() == [leader()], 120)
    lab.kubectl(f"label node {first} away-")


def test_slinkys_webhook_refuses_a_new_cluster_name(lab):
    with pytest.raises(AssertionError, match="cannot change ClusterName after deployment"):
        patch(lab, "controller -n slurm slurm", spec={"clusterName": "other"})


def test_slinkys_operator_drains_a_cordoned_node_and_protects_its_job(lab):
    job, worker = ada.start_job(), slurm_pod(lab, "slurmd")
    lab.kubectl("cordon agent1")
    eventually(lambda: ada.nodes() == {"agent1": "draining"}, 90)
    assert ada.sh("sinfo -h -p all -o %E").startswith("slurm-operator: ")
    eventually(lambda: lab.kubectl("get pods -n slurm -l nodeset.slinky.slurm.net/pod-protect -o name"), 90)
    with pytest.raises(AssertionError, match="disruption budget"):
        lab.kubectl("drain agent1 --pod-selector=app.kubernetes.io/name=slurmd --delete-emptydir-data --timeout=3s")
    ada.end_job(job)
    lab.kubectl("uncordon agent1")
    eventually(lambda: ada.nodes() == {"agent1": "idle"}, 90)
    assert slurm_pod(lab, "slurmd") == worker


def test_slinkys_operator_lifts_anybodys_drain_with_a_new_pod(lab):
    worker = slurm_pod(lab, "slurmd")
    in_pod(lab, "slurmctld", "scontrol update nodename=agent1 state=drain reason=memory")
    lab.kubectl(f"delete pod -n slurm {worker}")
    assert slurm_pod(lab, "slurmd") != worker
    eventually(lambda: ada.nodes() == {"agent1": "idle"}, 120)


def test_slinkys_operator_replaces_the_login_pod_and_no_compute_pod_for_new_sssd_settings(lab):
    login, worker = slurm_pod(lab, "login"), slurm_pod(lab, "slurmd")
    settings = secret(lab, "slurm", "slurm-directory-client", "sssd.conf")
    patch(lab, "secret -n slurm slurm-directory-client", stringData={"sssd.conf": f"{settings}# edited\n"})
    eventually(lambda: slurm_pod(lab, "login") != login, 120)
    time.sleep(10)
    assert slurm_pod(lab, "slurmd") == worker
    assert "# edited" not in in_pod(lab, "slurmd", "cat /etc/sssd/sssd.conf")


def test_cert_manager_issues_the_webhooks_certificate_and_hands_its_ca_to_the_api(lab):
    hooks = lab.get("validatingwebhookconfigurations")["items"]
    (hook,) = [each for each in hooks if each["webhooks"][0]["clientConfig"]["service"]["namespace"] == "moco-system"]
    namespace, name = hook["metadata"]["annotations"]["cert-manager.io/inject-ca-from"].split("/")
    certificate = lab.get(f"certificate -n {namespace} {name}")
    assert is_true(certificate, "Ready")
    issued = lab.get(f"secret -n {namespace} {certificate['spec']['secretName']}")
    assert {each["clientConfig"]["caBundle"] for each in hook["webhooks"]} == {issued["data"]["ca.crt"]}


def test_moco_serves_a_database_whose_data_would_go_with_its_cluster(lab):
    assert is_true(lab.get("mysqlcluster -n slurm slurm-db"), "Healthy")
    assert lab.get("service -n slurm moco-slurm-db-primary")["spec"]["ports"][0]["port"] == 3306
    assert len(secret(lab, "slurm", "moco-slurm-db", "WRITABLE_PASSWORD")) == 32
    (owner,) = lab.get("pvc -n slurm mysql-data-moco-slurm-db-0")["metadata"]["ownerReferences"]
    assert owner["kind"] == "MySQLCluster"
    with pytest.raises(AssertionError, match="positive odd number"):
        patch(lab, "mysqlcluster -n slurm slurm-db", spec={"replicas": 2})


def test_local_path_makes_an_open_folder_takes_a_larger_size_and_removes_the_folder(lab):
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": "local-path"}
    spec["resources"] = {"requests": {"storage": "1Mi"}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "trial"}, "spec": spec}
    lab.apply(claim, pod("trial", "server2", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "trial"}}]))
    eventually(lambda: lab.get("pvc trial")["status"]["phase"] == "Bound", 120)
    folder = f"/opt/local-path-provisioner/{lab.get('pvc trial')['spec']['volumeName']}_default_trial"
    assert lab.host("server2").file(folder).mode == 0o777
    assert "patched" in patch(lab, "pvc trial", spec={"resources": {"requests": {"storage": "2Mi"}}})
    lab.kubectl("delete pod,pvc trial")
    eventually(lambda: not lab.host("server2").file(folder).exists, 120)
