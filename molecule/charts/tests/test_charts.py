import json

import pytest
from lab_driver import ROOT, STATE, eventually, pod
from own_charts import archive, config_map, helm_chart, revisions

REPO = "http://198.18.0.2/private"
LOGIN = {"username": "reader", "password": "lab-MARKER-password"}
CA = "/etc/rancher/rke2/oidc-ca.crt"
WIDGETS = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.org"},
    "spec": {
        "group": "example.org",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        ],
    },
}


def widget(name):
    return {"apiVersion": "example.org/v1", "kind": "Widget", "metadata": {"name": name}}


def deployment(image):
    spec = pod("app")["spec"]
    spec["containers"][0]["image"] = image
    labels = {"app.kubernetes.io/instance": "app"}
    template = {"metadata": {"labels": labels}, "spec": spec}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": spec}


@pytest.fixture(scope="module", autouse=True)
def _repository():
    words = "{apiVersion: v1, kind: ConfigMap, metadata: {name: words}, data: {word: {{ .Values.word | toJson }} } }"
    charts = {
        ("base", "1.0.0"): [WIDGETS],
        ("app", "1.0.0"): [widget("of-app"), words, deployment("busybox:lab")],
        ("app", "2.0.0"): [widget("of-app"), words, deployment("busybox:lab"), config_map("second")],
        ("app", "3.0.0"): [{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "no-ports"}}],
        ("app", "4.0.0"): [words, deployment("absent:lab")],
    }
    folder, entries = STATE / "mirror/private", {}
    folder.mkdir(exist_ok=True)
    for (name, version), objects in charts.items():
        (folder / f"{name}-{version}.tgz").write_bytes(archive(name, version, *objects))
        entry = {"apiVersion": "v2", "name": name, "version": version, "urls": [f"{name}-{version}.tgz"]}
        entries.setdefault(name, []).append(entry)
    (folder / "index.yaml").write_text(json.dumps({"apiVersion": "v1", "entries": entries}))


def charts(version="1.0.0", word="a: [b] $(c)", **more):
    values = {"word": word, "adminPassword": "MARKER-of-a-value"}
    base = {"name": "base", "repo": REPO, "version": "1.0.0", **LOGIN}
    app = {"name": "app", "repo": REPO, "version": version, "namespace": "apps", "values": values, **LOGIN, **more}
    return {"rke2_charts": [base, app], "rke2_manifests": [{"name": "mine", "content": widget("of-a-manifest")}]}


def test_charts_are_installed_in_order_and_waited_for(lab):
    assert "install base 1.0.0" in lab.site("--check", variables=charts())
    assert "MARKER" not in lab.site("-vvv", "--diff", variables=charts())
    assert lab.get("-n apps deployment app")["status"]["readyReplicas"] == 1
    assert lab.get("-n apps configmap words")["data"] == {"word": "a: [b] $(c)"}
    assert {item["metadata"]["name"] for item in lab.get("widgets -A")["items"]} == {"of-app", "of-a-manifest"}
    assert revisions(lab, "app") == ["deployed"]
    assert not lab.site(variables=charts()).changed


def test_the_diff_shows_values_and_manifests_without_secrets_and_a_run_upgrades(lab):
    changed = charts("2.0.0", "other")
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"key": "MARKER"}}
    changed["rke2_manifests"] += [{"name": "new", "content": config_map("new", shown="yes")}]
    changed["rke2_manifests"] += [{"name": "secret", "content": secret}]
    run = lab.site("--check", "--diff", variables=changed)
    assert "change app from 1.0.0 to 2.0.0" in run
    assert all(
        any(line[0] == "+" and text in line for line in run.output.split("\n") if line)
        for text in ("word: other", "shown:")
    )
    assert "MARKER" not in run
    lab.site(variables=changed)
    assert lab.get("-n apps configmap words")["data"] == {"word": "other"}
    assert lab.get("-n apps configmap second")


def test_an_upgrade_that_fails_is_named_and_leaves_the_release_running(lab):
    run = lab.site(variables=charts("3.0.0"), ok=False)
    assert "the chart app: its release is failed" in run
    assert "no-ports" in run
    assert lab.get("-n apps deployment app")["status"]["readyReplicas"] == 1
    assert "the chart app" in lab.play("verify", "-e", "rke2_timeout=5", variables=charts("3.0.0"), ok=False)
    lab.site(variables=charts("2.0.0"))
    assert revisions(lab, "app")[-1] == "deployed"


def test_a_chart_whose_pod_cannot_start_fails_the_run_unless_it_is_not_waited_for(lab):
    assert "absent:lab" in lab.site("-e", "rke2_timeout=30", variables=charts("4.0.0"), ok=False)
    lab.site(variables=charts("4.0.0", wait=False))


def test_a_chart_that_cannot_install_fails_the_run_by_name(lab):
    variables = charts("2.0.0")
    variables["rke2_charts"].append({"name": "longhorn", "repo": REPO, "version": "1.9.0", **LOGIN})
    run = lab.site(variables=variables, ok=False)
    assert "the chart longhorn" in run
    assert "not found in" in run


def test_so_does_a_helm_chart_among_the_manifests(lab):
    absent = {"apiVersion": "example.org/v1", "kind": "Absent", "metadata": {"name": "x"}}
    variables = {**charts("2.0.0"), "rke2_manifests": [{"name": "raw", "content": helm_chart("raw", absent)}]}
    run = lab.site(variables=variables, ok=False)
    assert "the chart raw" in run
    assert 'no matches for kind "Absent"' in run


def test_a_chart_is_uninstalled_only_when_told(lab):
    assert "stay installed: app, base, longhorn" in lab.site()
    assert lab.get("-n apps deployment app")
    gone = {"rke2_charts": [{"name": name, "state": "absent"} for name in ("app", "longhorn")]}
    lab.site(variables=gone)
    assert (revisions(lab, "app"), revisions(lab, "base")) == ([], ["deployed"])
    assert "kubemesh-chart-app" not in lab.kubectl("-n kube-system get secrets")
    assert not lab.site(variables=gone).changed


def oidc(source):
    arguments = ["oidc-issuer-url=https://198.18.0.2/oidc", "oidc-client-id=lab", f"oidc-ca-file={CA}"]
    files = [{"dest": CA, "mode": "0640", **source}]
    return {"server1": {"rke2_host_files": files, "rke2_host_config": {"kube-apiserver-arg": arguments}}}


def test_a_host_file_is_there_before_the_restart_and_an_edit_restarts_that_node_alone(lab):
    source = ROOT / "molecule/default/registry-ca.crt"
    lab.site(hosts=oidc({"src": str(source)}))
    assert (lab.host("server1").file(CA).mode, lab.sh("server1", f"cat {CA}")) == (0o640, source.read_text().strip())
    assert not lab.site(hosts=oidc({"src": str(source)})).changed

    before = lab.started("server1", "agent1")
    assert f"changed {CA}" in lab.site(hosts=oidc({"content": source.read_text() * 2}))
    assert [name for name, times in lab.started(*before).items() if times != before[name]] == ["server1"]


def test_a_host_file_that_leaves_the_inventory_leaves_the_host(lab):
    still_named = {"server1": {"rke2_host_config": oidc({})["server1"]["rke2_host_config"]}}
    assert "its RKE2 config still names it" in lab.site(hosts=still_named, ok=False)
    lab.site()
    assert not lab.host("server1").file(CA).exists


def test_one_server_gets_a_new_encryption_key_with_no_restart(lab):
    before = lab.started("server1")
    lab.kubectl("create secret generic early --from-literal=word=kept")
    lab.play("rotate_encryption_key")
    status = json.loads(lab.sh("server1", "rke2 secrets-encrypt status --output json"))
    assert (status["stage"], status["inactivekeys"], lab.started("server1")) == ("reencrypt_finished", [], before)
    lab.reboot("server1")
    lab.site()
    assert eventually(lambda: lab.get("secret early"))["data"] == {"word": "a2VwdA=="}
