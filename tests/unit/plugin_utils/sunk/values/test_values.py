"""One description, and the values and objects that each backend gets from it."""

import base64
import json

import crd_schemas
import jsonschema
import pytest
import yaml
from slurm_planning import BACKENDS, LOCK, SUNK_7, SUNK_8, Cluster, node

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan import _air_gap as _sunk_air_gap

CPU, GPU = "cpu-16c-64g", "a100x8-16c-64g"
LDAP = {"uri": "ldaps://ldap.example.com", "base": "dc=example,dc=com", "bind_dn": "cn=r", "password": "MARKER"}
DATABASE = {"host": "db.example.com", "user": "slurm", "password": "MARKER"}
every_backend = pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)


def groups(values):
    found = values["slurm"].get("nodesets") or values["slurm"]["compute"]["nodes"]
    return {name: own for name, own in found.items() if own.get("enabled", True)}


def under(data, wanted):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield from [value] if key == wanted else under(value, wanted)


def unknown_keys(ours, defaults, path=""):
    """A map that the chart leaves empty, and a pod's own fields, take any key."""
    for key, value in ours.items():
        if key not in defaults:
            yield f"{path}{key}"
        elif isinstance(value, dict) and defaults[key] and key not in ("podSpec", "resources", "affinity"):
            yield from unknown_keys(value, defaults[key], f"{path}{key}.")


class TestSizing:
    def test_each_kind_of_hardware_is_a_group(self):
        cluster = Cluster(node("s1"), node("c1"), node("c2"), node("g1", gpus=8), node("g2", 20, 120, 1, "NVIDIA-GB10"))
        found = {name: group["nodes"] for name, group in cluster.plan().record["groups"].items()}
        assert found == {CPU: ["c1", "c2"], GPU: ["g1"], "gb10x1-20c-120g": ["g2"]}

    def test_memory_per_cpu_is_the_pods_limit_less_the_reserve_over_the_cpus(self):
        group = groups(Cluster(**SUNK_7).values(sunk_reserved_memory="4Gi"))[CPU]
        assert group["resources"]["limits"]["memory"] == "58880Mi"
        assert group["partitionConfig"]["DefMemPerCPU"] == str((58880 - 4096) // 16)

    def test_memory_that_differs_after_a_reboot_changes_nothing(self):
        cluster = Cluster().converge()
        for kind in ("capacity", "allocatable"):
            cluster.nodes["c1"]["status"][kind]["memory"] = f"{64 * 1024 - 3}Mi"
        assert cluster.plan().steps == []

    @pytest.mark.parametrize(
        ("group", "variables", "said"),
        [
            ({"memory": "512Mi"}, {"sunk_reserved_memory": "4Gi"}, "(memory 512 - 4096 reserved) MiB / 16 CPUs = -224"),
            ({"memory": "65Gi"}, {}, "65536 - 66560 = -1024"),
            ({"cpu": 17}, {}, "requests 17000m of CPU, and g1 has 16000 allocatable"),
            ({"gpus": 9}, {}, "asks for 9 GPUs, and g1 has 8"),
            ({"nodes": ["g1", "c1", "g9"]}, {}, "names g9"),
            ({"nodes": ["g1", "c1"]}, {}, "has nodes with [0, 8] GPUs"),
        ],
    )
    def test_what_cannot_fit_is_refused_with_the_arithmetic(self, group, variables, said):
        written = [
            {"name": "gpu", "nodes": ["g1"], **group},
            *[{"name": "cpu", "nodes": ["c1"]}] * ("nodes" not in group),
        ]
        assert said in Cluster().refusal(sunk_node_groups=written, **variables)

    def test_control_pods_that_find_no_room_are_refused(self):
        said = Cluster(node("s1", 2, 4), node("c1", taints=[{"key": "a", "effect": "NoSchedule"}])).refusal(
            sunk_profile="production"
        )
        assert "Slurm's own pods request" in said

    def test_time_slices_are_not_taken_for_cards(self):
        sliced = node("g1", gpus=8, **{"nvidia.com/gpu.count": "2"})
        assert "splits its 2 GPUs into 8" in Cluster(node("s1"), sliced).refusal()


class TestGpus:
    @every_backend
    @pytest.mark.parametrize("gpus", [None, 2, 0])
    def test_one_value_gives_the_limit_and_the_gres(self, backend, gpus):
        """Fault 33."""
        written = [{"name": "gpu", "nodes": ["g1"], "gpus": gpus}]
        values = Cluster(node("s1"), node("g1", gpus=8), **backend).values(sunk_node_groups=written)
        group, count = groups(values)["gpu"], 8 if gpus is None else gpus
        assert next(under(group, "limits")).get("nvidia.com/gpu") == (str(count) if count else None)
        gres = [*under(group, "Gres"), *(f"gpu:{each}" for each in under(group, "gresGpu"))]
        assert gres == ([f"gpu:a100:{count}"] if count else [])

    @pytest.mark.parametrize(
        ("backend", "raw"),
        [
            ({}, {"nodesets": {GPU: {"extraConfMap": {"Gres": None}}}}),
            ({}, {"nodesets": {CPU: {"slurmd": {"resources": {"limits": {"nvidia.com/gpu": 1}}}}}}),
            (SUNK_7, {"compute": {"nodes": {GPU: {"gresGpu": "a100:4"}}}}),
        ],
    )
    def test_raw_values_cannot_part_them(self, backend, raw):
        """Fault 33."""
        assert "Set gpus in sunk_node_groups" in Cluster(**backend).refusal(sunk_chart_values={"slurm": raw})

    def test_slinky_gets_the_two_settings_that_it_no_longer_presets(self):
        slurm = Cluster().values()["slurm"]
        assert slurm["configFiles"]["gres.conf"] == "AutoDetect=nvidia\n"
        assert slurm["controller"]["extraConfMap"]["GresTypes"] == "gpu"


@every_backend
def test_every_list_of_tolerations_has_the_lock_also_under_raw_values(backend):
    own = {"key": "mine", "operator": "Exists"}
    cluster = Cluster(**backend, sunk_pyxis=True, sunk_chart_values={"moco": {"tolerations": [own]}})
    lists = list(under([cluster.values(), list(cluster.made().values())], "tolerations"))
    assert len(lists) > 15
    assert [each for each in lists if LOCK not in each and {"operator": "Exists"} not in each] == []
    assert cluster.values()["moco"]["tolerations"] == [own, LOCK]


@every_backend
def test_no_password_is_in_the_values_or_the_record(backend):
    external = {} if backend is SUNK_7 else {"sunk_database": DATABASE}
    for variables in ({}, {"sunk_ldap": {**LDAP, "group": "hpc", "group_dn": "cn=hpc"}, **external}):
        cluster = Cluster(**backend, **variables)
        assert "MARKER" not in json.dumps([cluster.values(), cluster.plan().record, cluster.said()])


@pytest.mark.parametrize(
    ("change", "replaced"),
    [
        ({"sunk_ldap": {**LDAP, "password": "another"}}, "nodesetDefaults"),
        ({"sunk_pyxis": True}, "controller"),
        ({"sunk_topology": True}, "controller"),
        ({"sunk_chart_values": {"slurm": {"configFiles": {"mpi.conf": "# new"}}}}, "controller"),
    ],
)
def test_a_file_that_slinkys_operator_does_not_watch_replaces_the_pods_that_read_it(change, replaced):
    before, after = (Cluster(sunk_ldap=LDAP).values(**variables)["slurm"] for variables in ({}, change))
    watched = {"controller": "extraConfMap", "nodesetDefaults": "metadata"}
    assert [part for part, key in watched.items() if before[part][key] != after[part][key]] == [replaced]


def test_the_generations_get_their_own_keys():
    seven, eight = (Cluster(**backend).values()["slurm"] for backend in (SUNK_7, SUNK_8))
    assert seven["global"]["cks"] is False and seven["global"]["nodeSelector"]["affinity"] is None
    assert seven["controller"]["image"]["tag"] == "v25.05.3-coreweave.6-ubuntu22.04"
    assert not {"global", "clusterName", "secretJob", "moco"} & eight.keys()
    assert list(under(eight, "image")) == []
    assert eight["login"]["groups"][0]["name"] == "slurm-users"
    assert eight["nsscache"]["slurmUserProvisioning"] == {"enabled": False}


@pytest.mark.parametrize("backend", [SUNK_7, SUNK_8])
@pytest.mark.parametrize(
    ("variables", "policy"),
    [
        ({"cilium_l2_pools": ["203.0.113.200"]}, "Cluster"),
        ({}, "Cluster"),
        ({"sunk_login_service": "ClusterIP"}, ""),
        ({"sunk_login_service": "LoadBalancer", "platform": {"cloud_balancer": True}}, "Local"),
    ],
)
def test_ssh_stays_on_the_node_it_arrives_at_only_behind_a_clouds_balancer(backend, variables, policy):
    assert list(under(Cluster(**backend, **variables).values(), "externalTrafficPolicy")) == [policy]


def test_the_values_use_only_keys_that_the_open_charts_have(upstream):
    everything = {"sunk_pyxis": True, "sunk_topology": True, "sunk_database": DATABASE}
    everything.update(sunk_prolog="#!/bin/sh\ntrue", sunk_epilog="#!/bin/sh\ntrue", sunk_image_pull_secrets=["own"])
    for values in (Cluster().values(), {**Cluster().values(), **Cluster().values(**everything)}):
        files = {"slurm": "slinky-slurm", "operator": "slinky-slurm-operator", "local-path": "local-path-provisioner"}
        for key in ("slurm", "operator", "local-path", "moco", "cert-manager"):
            defaults = yaml.safe_load((upstream / f"charts/{files.get(key, key)}.values.yaml").read_text())
            if key == "slurm":
                defaults["accounting"]["slurmdbd"]["env"] = []  # the chart hands on any field of a container
                for kind in ("nodeset", "loginset"):
                    defaults[f"{kind}s"] = dict.fromkeys(values[key][f"{kind}s"], defaults[f"{kind}Defaults"])
            assert list(unknown_keys(values[key], defaults)) == [], key
        schema = json.loads((upstream / "charts/cert-manager.values.schema.json").read_text())
        jsonschema.validate(values["cert-manager"], schema)


def test_the_database_passes_mocos_real_crd(upstream):
    crd_schemas.validate(Cluster().made()["MySQLCluster", "slurm-db"], upstream / "crds/moco-mysqlcluster.yaml")


class TestHome:
    def test_only_the_nodes_may_reach_the_server_in_the_cluster(self):
        cluster = Cluster()
        cluster.seen.crds.add("ciliumnetworkpolicies.cilium.io")
        made = cluster.made()
        (rule,) = made["NetworkPolicy", "slurm-nfs"]["spec"]["ingress"]
        addresses = {f"{each['status']['addresses'][0]['address']}/32" for each in cluster.nodes.values()}
        assert {source["ipBlock"]["cidr"] for source in rule["from"]} == addresses
        assert made["CiliumNetworkPolicy", "slurm-nfs"]["spec"]["ingress"][0]["fromEntities"] == ["host", "remote-node"]

    def test_an_export_needs_no_server(self):
        made = Cluster().made(sunk_home_nfs="[2001:db8::1]:/export/home")
        assert made["PersistentVolume", "slurm-slurm-home"]["spec"]["nfs"] == {
            "server": "2001:db8::1",
            "path": "/export/home",
        }
        assert ("Deployment", "slurm-nfs") not in made

    def test_a_claim_must_be_there_and_shared(self):
        cluster = Cluster(sunk_home_claim="homes")
        assert "does not exist in the namespace slurm" in cluster.refusal()
        claim = cluster.objects["/api/v1/namespaces/slurm/persistentvolumeclaims/homes"] = {"spec": {"accessModes": []}}
        assert "is not ReadWriteMany" in cluster.refusal()
        claim["spec"]["accessModes"] = ["ReadWriteMany"]
        assert set(under(cluster.values()["slurm"], "claimName")) == {"homes"}


class TestOptions:
    def test_the_sites_directory_replaces_ours(self):
        made = Cluster().made(sunk_ldap=LDAP)
        conf = base64.b64decode(made["Secret", "slurm-directory-client"]["data"]["sssd.conf"]).decode()
        assert "ldap_uri = ldaps://ldap.example.com\n" in conf
        assert ("Deployment", "slurm-directory") not in made

    def test_sunk_7_reads_it_with_either_client(self):
        nsscache, sssd = (
            Cluster(**SUNK_7).values(sunk_ldap={**LDAP, "client": c})["slurm"] for c in ("nsscache", "sssd")
        )
        assert nsscache["nsscache"]["nsscacheConfig"]["default"]["ldap_scope"] == "sub"
        assert sssd["directoryService"] == sssd["compute"]["directoryService"]
        assert (sssd["nsscache"], sssd["sssdContainer"]) == ({"enabled": False}, {"enabled": True})

    def test_only_groups_that_have_infiniband_ask_for_it(self):
        cluster = Cluster(sunk_infiniband_resource="rdma/ib")
        assert "no group has it" in cluster.refusal()
        cluster.nodes["g1"]["status"]["capacity"]["rdma/ib"] = "63"
        asked = {name: next(under(own, "limits")).get("rdma/ib") for name, own in groups(cluster.values()).items()}
        assert asked == {CPU: None, GPU: "1"}

    def test_a_topology_puts_each_node_under_its_switch(self):
        cluster = Cluster(node("s1"), node("c1", rack="a"), node("c2", rack="b"), sunk_topology_label="rack")
        (tree,) = yaml.safe_load(cluster.values(sunk_topology=True)["slurm"]["configFiles"]["topology.yaml"])
        assert tree["tree"]["switches"][0] == {"switch": "root", "children": "s-a,s-b"}
        assert list(cluster.converge(sunk_topology=True).nodes["c2"]["metadata"]["annotations"].values()) == [
            "tree:s-b"
        ]

    def test_the_seccomp_profile_comes_before_sunks_pyxis(self):
        said = Cluster(**SUNK_7).said(sunk_pyxis=True)
        profile, chart = (line for line in said if "seccomp" in line or line.startswith("install the chart slurm "))
        assert (profile.split()[0], chart.split()[0]) == ("create", "install")

    def test_health_checks_run_on_the_gpu_nodes(self):
        checks = Cluster().values(sunk_health_checks=True, sunk_chart_versions={"gcm": "1.0.0"})["gcm"]["healthChecks"]
        assert (checks["gpuCount"], list(under(checks["affinity"], "values"))) == (8, [[GPU]])


@pytest.mark.parametrize(("gpus", "more"), [(False, set()), (True, {"dcgm"})])
def test_the_air_gap_gets_all_that_a_blank_cluster_needs(gpus, more):
    settings = Cluster().settings(sunk_node_groups=[{"name": "a", "nodes": ["x"]}], sunk_profile="production")
    steps = _sunk_air_gap.blank_plan(settings, gpus).steps
    charts = {"local-path", "cert-manager", "moco", "operator-crds", "operator", "slurm", "prometheus"}
    assert {step["key"] for step in steps if step["do"] == "install"} == charts | more
    assert settings["sunk_images"]["nfs"] in _sunk_air_gap.images_in([step.get("objects") for step in steps])
