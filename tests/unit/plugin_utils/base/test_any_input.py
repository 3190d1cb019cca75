"""Whatever a variable of any role holds, the answer is a message that names it, and never a Python error."""

import datetime
import random
import re
import traceback

import pytest
import yaml
from offline import ROOT
from planning import settings
from slurm_planning import KEY

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _errors, _spec
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._local_files import LocalFiles
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._variables import plain
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _settings as flux
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _tenants
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _settings as gke
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _addon
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _inventory, _keys
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.settings import _settings as sunk

LOCAL = LocalFiles([str(ROOT / "meta")])
ODD = [
    *(None, True, False, 0, -1, 7, 2**70, 1.5, float("inf"), datetime.date(2026, 1, 2)),
    *(
        "",
        " ",
        "x",
        "²",
        "日本",
        "a b",
        "a\nb",
        "\0",
        "~nouser/x",
        "x" * 300,
        "9" * 5000,
        "[",
        "{a: b}",
        "- - a",
        "//[",
    ),
    *([], [[]], [None], [["a", "b"]], [{}], [{"a": 1}], [1], {}, {1: 2}, {None: None}, {"a": []}, {"name": {}}),
]
SECRETS = [
    "https://user:MARKER@host.example/x",
    "-----BEGIN PRIVATE KEY-----\nMARKER\n-----END PRIVATE KEY-----\n",
    "apiVersion: v1\nkind: Secret\nstringData: {key: MARKER}\n",
    {"password": "MARKER"},
]
# A good value with every field, of each variable that has fields. Each place in it gets each odd value.
SAMPLES = yaml.safe_load("""
rke2_environment: {HTTP_PROXY: "http://proxy.example:3128", NO_PROXY: [a.example], OTHER: x}
rke2_node_labels: {rack: r7}
rke2_registries:
  mirrors: {docker.io: {endpoint: ["https://cache.example"], rewrite: {a: b}}}
  configs: {r.example: {auth: {username: u, password: p}, tls: {ca_file: null, insecure_skip_verify: true}}}
rke2_chart_values:
  rke2-cilium: {l2announcements: {enabled: true}, cni: {chainingMode: none}, k8sServiceHost: localhost}
rke2_manifests:
  - {name: a, content: {apiVersion: v1, kind: HelmChartConfig, metadata: {name: a, namespace: b}}}
cilium_l2_pools:
  - name: a
    addresses: [203.0.113.200]
    selector: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: In, values: [b]}]}
nvidia_gpu_chart_values: {tolerations: [{key: a}], image: {tag: v0.20.0}}
sunk_chart_versions: {moco: 1.2.3}
sunk_chart_values: {slurm: {a: b}}
sunk_images: {nfs: "a:b"}
sunk_node_groups: [{name: a, nodes: [a], selector: null, cpu: 1, memory: 1Gi, gpus: 1, gpu_type: a}]
sunk_database: {host: a, port: 1, name: a, user: a, password: a}
sunk_users: [{name: ada, uid: 2001, account: a, admin: true, ssh_keys: [], accounts: [b], qos: [normal], max_gpus: 1,
  groups: [{name: ml, gid: 5000}], sudo: false, shell: /bin/sh}]
sunk_ldap: {uri: "ldap://a", base: dc=a, bind_dn: cn=a, password: a, schema: AD, start_tls: true, ca_file: null,
  group: a, group_dn: cn=a, everyone: false}
sunk_partitions: [{name: a, groups: [a], max_time: "1:00:00", default: true, accounts: [root], priority: 1}]
sunk_accounts: [{name: a, parent: root, fair_share: 1, qos: [normal], max_time: "1:00:00", max_jobs: 1, max_gpus: 1}]
sunk_qos: [{name: a, priority: 1, preempt: [normal], when_preempted: cancel, max_time: "1:00:00", max_gpus: 1}]
sunk_mounts: [{path: /data, nfs: "a:/b", claim: null, host_path: null, read_only: true}]
sunk_slurm_conf: {MaxArraySize: 1, SchedulerParameters: [a]}
sunk_startup_scripts: {login: "#!/bin/sh"}
sunk_image_pull_secrets: [a]
gke_cpu_pool: {machine_type: n2-standard-8, nodes: 1}
gke_system_pool: {machine_type: n2-standard-8, nodes: 1}
gke_gpu_pools: [{name: a, machine_type: g2-standard-8, gpu_type: nvidia-l4, gpus: 1, nodes: 1, driver: latest}]
gke_filestore: {tier: ZONAL}
flux_tenants:
  - {name: a, namespace: a, method: kustomization, kubeconfig: null, toleration_keys: [a], sops_key: null}
  - {name: b, cni: {chart: a, repository: "https://charts.example", version: 1.2.3, namespace: a, values: {a: b}}}
""")
SAMPLES["sunk_users"][0]["ssh_keys"] = [KEY]


def of_rke2(variables):
    resolved = {"s1": settings("server", **{"cilium_l2_pools": ["203.0.113.250"], **variables})}
    resolved["a1"] = settings("agent", **variables)
    groups = {"all": ["s1", "a1"], "rke2_servers": ["s1"], "rke2_agents": ["a1"], "gpu_nodes": ["a1"]}
    inventory = _inventory.Inventory(groups, "rke2_servers", "rke2_agents", resolved)
    return _addon.inventory_problems(ADDONS, inventory) + _inventory.notes(inventory)


def of_flux(variables):
    found = flux.resolve({"flux_git_url": "https://git.example/fleet", **variables}, LOCAL)
    return found.problems + _tenants.parse(found, LOCAL)[1]


CHECKS = {
    "sunk": lambda variables: sunk.resolve(variables, {}, LOCAL)[1],
    "gke": lambda variables: gke.resolve({"gke_project": "my-project", **variables}).problems,
    "flux": of_flux,
    "awx": lambda variables: _spec.resolve(_spec.names("awx_"), variables, {}).problems,
}


def problems(name, value):
    return _errors.refusal(CHECKS.get(name.partition("_")[0], of_rke2)({name: plain(value)}))


def replaced(sample, odd):
    """The sample with the odd value in each of its places in turn."""
    yield odd
    if isinstance(sample, dict):
        for key, item in sample.items():
            yield from ({**sample, key: changed} for changed in replaced(item, odd))
            if not isinstance(odd, (dict, list)) and odd not in SECRETS:
                yield {odd if other == key else other: value for other, value in sample.items()}
    elif isinstance(sample, list):
        for place, item in enumerate(sample):
            yield from ([*sample[:place], changed, *sample[place + 1 :]] for changed in replaced(item, odd))


def values_for(name, odd_values):
    rng = random.Random(name)
    sample = SAMPLES.get(name, ["x"] if _spec.options()[name].get("type") == "list" else None)
    yield from (value for odd in odd_values for value in replaced(sample, odd))
    if name == "rke2_config":
        yield from ({key: odd} for key in sorted(_keys.ALL) for odd in rng.sample(odd_values, 4))
    elif name in SAMPLES and odd_values is ODD:
        for _ in range(30):
            once = rng.choice(list(replaced(sample, rng.choice(odd_values))))
            yield rng.choice(list(replaced(once, rng.choice(ODD))))


@pytest.mark.parametrize("name", sorted(_spec.options()))
def test_no_value_gives_a_python_error(name):
    errors = {}
    for value in values_for(name, ODD):
        try:
            problems(name, value)
        except Exception as error:
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "/plugins/" in frame.filename][-1]
            errors[f"{place.filename.rpartition('/plugins/')[2]}:{place.lineno} {error!r:.60}"] = repr(value)[:200]
    assert errors == {}


@pytest.mark.parametrize("name", sorted(_spec.options()))
def test_no_message_quotes_a_secret_that_was_put_in_the_wrong_place(name):
    said = (problems(name, value) for value in values_for(name, SECRETS))
    assert [message[:300] for message in said if re.search("(?i)marker", message)][:3] == []


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_the_samples_are_good_values(name):
    assert problems(name, SAMPLES[name]).startswith("0 problems")
