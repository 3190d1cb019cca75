"""One cluster gets all the recipes: some from its first run, and the others while it runs."""

import base64
import gzip
import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from lab_driver import STATE, eventually, pod
from recipes import blocks, files
from support.crds import crd

SITE = "ansible-playbook site.yml -i hosts"
MCP = "kubectl --kubeconfig ~/.kube/kubemesh-mcp.yaml"
PEOPLE = "kubectl --kubeconfig people.yaml"


def name_the_nic_bond0(lab, host):
    """The kernel has no bonds. Podman still finds the link by its old name."""
    lab.sh(host, "ip link set eth0 down name bond0; ip link set bond0 up; ip link property add bond0 altname eth0")


def definitions(group, version, scope, *kinds):
    """Upstream's CRDs where its data has them, and schemaless ones otherwise."""
    for kind in kinds:
        plural, data = f"{kind.lower()}s", os.environ.get("KUBEMESH_UPSTREAM_DATA")
        if data and (file := Path(data, f"crds/{group}_{plural}.yaml")).exists():
            yield yaml.load(file.read_text(), yaml.CSafeLoader)
        else:
            item = crd(group, kind, plural, [version], scope)
            item["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
            yield item


def cilium_values(lab):
    (secret,) = lab.get("secrets -n kube-system -l owner=helm,name=rke2-cilium,status=deployed")["items"]
    return json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))["config"]


def newest(listing, prefix):
    return max(re.findall(rf"s3://snapshots/kubemesh/({prefix}-\S+)", listing.output))


@pytest.mark.usefixtures("network_manager")
def test_network_manager_gets_the_bond_and_its_ports_and_a_second_run_changes_nothing(lab, user):
    user.add(*files("bond"))
    bond, site = blocks("bond", "sh")[0].splitlines()
    assert user.run(bond).changed == {"server1", "agent1"}

    def shown(name, fields):
        return lab.sh("agent1", f"nmcli --escape no --get-values {fields} connection show {name}").splitlines()

    *addresses, options = shown("bond0", "ipv4.method,ipv4.addresses,ipv4.gateway,ipv4.dns,bond.options")
    assert addresses == ["manual", "198.18.0.51/24", "198.18.0.1", "198.18.0.1"]
    assert {"mode=active-backup", "miimon=100"} <= set(options.split(","))
    for nic in ("eno1", "eno2"):
        fields = "connection.interface-name,connection.controller,connection.autoconnect-priority"
        assert shown(f"bond0-{nic}", fields) == [nic, "bond0", "100"]
    assert not user.run(bond).changed
    assert 'rke2_node_interface "bond0" has no usable' in user.run(site, ok=False)


def test_the_nodes_join_with_the_addresses_of_bond0(lab, user):
    for host in ("server1", "agent1"):
        name_the_nic_bond0(lab, host)
    user.add(*files("bond"), *files("snapshots"), *files("longhorn"))
    user.set({"rke2_node_taints": ["gpu=true:NoSchedule"]}, "host_vars/agent1.yml")
    user.run(blocks("bond", "sh")[0].splitlines()[1])
    assert lab.ready_nodes() == {"server1", "agent1"}
    assert "198.18.0.51" in lab.config("agent1")["node-ip"]


def test_longhorn_is_the_default_class_reaches_a_tainted_node_and_is_what_slurm_takes(lab, user):
    lab.kubectl("get storageclass longhorn")  # the first run has waited for it
    assert "longhorn (default)" in user.run(blocks("longhorn", "sh")[1])
    assert {item["spec"]["nodeName"] for item in lab.get("pods -n longhorn-system")["items"]} == {"server1", "agent1"}

    (user.path / "host_vars/agent1.yml").unlink()
    lab.kubectl("taint node agent1 gpu-")  # Slurm's control pods need the room
    (user.path / "slurm").write_text("[slurm_nodes]\nagent1\n")
    check = "ansible-playbook playbooks/sunk.yml -i hosts -i slurm --check --diff"
    plan = user.run(check)
    assert re.search(r"storageClassName: longhorn$", plan.output, re.M) and "local-path" not in plan

    classes = lab.get("storageclasses")
    lab.kubectl("delete storageclasses --all")
    assert 'The storage class "longhorn" does not exist' in user.run(check, ok=False)
    lab.apply(classes)


def test_the_mcp_kubeconfig_lists_and_patches_nodes_and_does_nothing_else(lab, user):
    grant, show = blocks("mcp", "sh")[:2]
    user.run(grant)
    assert re.search(r"^nodes .*patch", user.run(show).output, re.M)
    assert "agent1" in user.run(f"{MCP} get nodes")
    user.run(f"{MCP} label node agent1 rack=7")
    assert lab.nodes()["agent1"]["metadata"]["labels"]["rack"] == "7"
    for denied in ("get secrets -A", "get pods -A", "delete node agent1"):
        assert "Forbidden" in user.run(f"{MCP} {denied}", ok=False)


def test_the_api_server_gives_each_of_the_providers_groups_its_rights(lab, user, issuer):
    user.add(*files("oidc"))
    apply, make, whoami = blocks("oidc", "sh")
    user.run(apply + make)
    (only,) = yaml.safe_load((user.path / "people.yaml").read_text())["users"]
    assert only["user"].keys() == {"exec"}

    def sign_in(**claims):
        shutil.rmtree(user.path / ".kube/cache/oidc-login", ignore_errors=True)
        issuer.write_text(json.dumps({"email": "ada@example.com", **claims}))

    sign_in(groups=["admins"])
    # The API server reads the provider's keys ten seconds after its start.
    eventually(lambda: "oidc:ada@example.com" in user.run(whoami, ok=None))
    user.run(f"{PEOPLE} create secret generic theirs")

    sign_in(groups=["developers"])
    assert "cilium" in user.run(f"{PEOPLE} get pods -A")
    for denied in ("get secret theirs", "create configmap mine"):
        assert "forbidden" in user.run(f"{PEOPLE} {denied}", ok=False)

    sign_in(groups=["system:masters"])
    assert "Forbidden" in user.run(f"{PEOPLE} get pods -A", ok=False)

    sign_in(groups=["admins"], email_verified=False)
    assert "Unauthorized" in user.run(whoami, ok=False)
    sign_in(groups=["admins"])
    user.run("sed s/client-id=kubernetes/client-id=another/ people.yaml > another.yaml")
    assert "Unauthorized" in user.run(whoami.replace("people", "another"), ok=False)


def test_the_mcp_client_gets_a_wider_role_and_is_then_revoked(user):
    user.add(*files("mcp"))
    widen, revoke = blocks("mcp", "sh")[2:]
    user.run(widen)
    assert "cilium" in user.run(f"{MCP} get pods -A; {MCP} label node agent1 rack-; cp ~/.kube/kubemesh-mcp.yaml copy")
    assert "Forbidden" in user.run(f"{MCP} get secrets", ok=False)
    user.run(revoke)
    assert not (user.path / ".kube/kubemesh-mcp.yaml").exists()
    eventually(lambda: "Unauthorized" in user.run("kubectl --kubeconfig copy get --raw /api/v1/nodes", ok=None), 30)


def test_cilium_gets_its_values_the_objects_are_applied_and_a_service_gets_a_routed_address(lab, user):
    # The real operator registers these once BGP is on.
    kinds = [f"CiliumBGP{name}" for name in ("Advertisement", "PeerConfig", "ClusterConfig")]
    lab.apply(*definitions("cilium.io", "v2", "Cluster", *kinds))
    download = definitions("gateway.networking.k8s.io", "v1", "Namespaced", "Gateway", "HTTPRoute")
    (user.path / "files/gateway-api.yaml").write_text(yaml.safe_dump_all(download))
    *first, values, gateway = files("bgp-gateway")
    for step in (first, [values, gateway]):
        user.add(*step)
        user.run(SITE)

    in_force = cilium_values(lab)
    assert in_force["bgpControlPlane"] == in_force["gatewayAPI"] == {"enabled": True}
    assert in_force["kubeProxyReplacement"] is True
    for name in ("bgp", "gateway"):
        user.run(
            f"kubectl apply --dry-run=server --validate=strict -f files/{name}.yaml; kubectl get -f files/{name}.yaml"
        )

    # As Cilium would make it for the Gateway.
    metadata = {"name": "cilium-gateway-web", **lab.get("gateway web")["spec"]["infrastructure"]}
    spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
    lab.apply({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
    ingress = eventually(lambda: lab.get("service cilium-gateway-web")["status"]["loadBalancer"].get("ingress"))
    assert [entry["ip"] for entry in ingress] == ["198.18.2.10"]


def test_a_snapshot_reaches_the_bucket_and_another_the_controller(lab, user):
    lab.kubectl("create secret generic precious --from-literal=key=kept")
    lab.apply(pod("survivor", "agent1"))
    lab.kubectl("wait --for=condition=Ready pod/survivor")
    first, listing, daily = blocks("snapshots", "sh")
    assert "agent1" not in user.run(first).changed
    assert newest(user.run(listing), "first").endswith(".zip")
    assert lab.config("server1")["etcd-snapshot-schedule-cron"] == "0 */6 * * *"
    lab.kubectl("create configmap between")
    user.run(daily)
    assert sorted(path.suffix for path in (user.path / "backups").iterdir()) == [".token", ".zip"]


@pytest.mark.parametrize("place", ["s3", "controller"])
def test_the_cluster_is_back_after_every_server_is_wiped(lab, user, place):
    cluster, sleeping = lab.cluster_id(), lab.sh("agent1", "pgrep --full '^sleep 3600'")
    shutil.copy(STATE / "kubeconfig", user.path / "earlier")
    lab.control("wipe", "server1")
    name_the_nic_bond0(lab, "server1")

    listing, from_s3, from_controller = blocks("lost-servers", "sh")
    if place == "s3":
        assert "No server holds cluster data, but agent1 joined a cluster" in user.run(SITE, ok=False)
        restore = re.sub(r"etcd-snapshot-\S+", newest(user.run(listing), "first"), from_s3).strip()
        assert "Its checksum and token are right" in user.run(f"{restore} --check")
        assert not lab.host("server1").file("/etc/rancher").exists
        user.run(restore)
    else:
        (copy,) = (user.path / "backups").glob("*.zip")
        user.run(re.sub(r"daily-\S+", copy.name, from_controller))

    assert (lab.cluster_id(), lab.ready_nodes()) == (cluster, {"server1", "agent1"})
    assert "a2VwdA==" in user.run("kubectl --kubeconfig earlier get secret precious -o yaml")
    assert ("between" in lab.kubectl("get configmaps")) == (place == "controller")
    assert lab.sh("agent1", "pgrep --full '^sleep 3600'") == sleeping
