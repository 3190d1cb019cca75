"""The list of tenants, their kubeconfigs, and the working tree. The scenario flux has the real sops, flux and helm."""

import base64
import itertools
import json
import re
from pathlib import Path

import pytest
import yaml
from crd_schemas import validate
from flux_fixtures import AGE, kubeconfig, settings, tenants

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _cni as _tenant_cni
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _keys
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _layout as _tenant_layout
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _notes as _tenant_notes
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _tree as _tenant_tree

CRS = "cluster_resource_set"
SHARED = _keys.SharedKey(AGE, "age1shared")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"name": None}, "entry 1 has no name"),
        ({"name": "Shop"}, "lower-case letters"),
        ({"name": "../up"}, "lower-case letters"),
        ({"name": "s" * 51}, "up to 50"),
        ({"name": 7}, "was not read as text"),
        ({"name": "kubemesh"}, "would share clusters/kubemesh with a tenant"),
        ({"kube_config": "x"}, 'Did you mean "kubeconfig"?'),
        ({"method": "crs"}, "Use one of: kustomization, cluster_resource_set"),
        ({"method": CRS, "kubeconfig": kubeconfig()}, "reaches only clusters of Cluster API"),
        ({"kubeconfig_secret": "clusters/shop"}, "without its namespace"),
        ({"kubeconfig_secret": "a", "kubeconfig": kubeconfig()}, "Keep one"),
        ({"context": "a"}, "kubeconfig is not"),
        ({"git_password": ["MARKER"]}, "git_password is a list"),
        ({"cni": "flannel"}, "not a file on the controller"),
        ({"infrastructure": ["../up"]}, "Name a folder with"),
        ({"infrastructure": "common"}, "every tenant gets anyway"),
        ({"allow_new_source": "perhaps"}, "Use true or false"),
        ({"sops_key": AGE.replace("KEY-", "KEY-PQ-")}, "post-quantum"),
        ({"cni": {"chart": "calico", "repository": "https://charts.example.com"}}, "Pin one"),
        ({"cni": {"chart": "cilium", "version": 1.19}}, "Put it in quotes"),
        ({"cni": {"chart": "cilium", "repo": "x"}}, 'has "repo"'),
        ({"kubeconfig": "missing.yaml"}, "not a file on the controller"),
        ({"kubeconfig": kubeconfig(), "context": "b"}, 'no context "b". Set context to one of: a'),
        ({"kubeconfig": kubeconfig({"exec": {"command": "aws"}})}, 'exec plugin "aws"'),
        ({"kubeconfig": kubeconfig({"auth-provider": {"name": "oidc"}})}, "auth-provider"),
        ({"kubeconfig": kubeconfig({"tokenFile": "/t"})}, "refers to files (tokenFile)"),
        ({"kubeconfig": kubeconfig({})}, "holds no credential"),
        ({"kubeconfig": kubeconfig(**{"certificate-authority": "ca.crt"})}, "refers to files"),
        ({"kubeconfig": kubeconfig(**{"insecure-skip-tls-verify": True})}, "ignores its insecure"),
        ({"kubeconfig": kubeconfig(**{"proxy-url": "socks5://localhost:1080"})}, "proxy-url is the loopback"),
        *(
            ({"kubeconfig": kubeconfig(server=f"https://{host}:6443")}, "server is the loopback")
            for host in ("127.0.0.1", "127.1.2.3", "LocalHost", "[::1]", "0.0.0.0", "api.localhost")
        ),
        ({"kubeconfig": kubeconfig().replace('"server"', '"sever"')}, "is damaged"),
    ],
)
def test_a_bad_tenant_is_one_problem_with_its_fix_and_no_secret(entry, expected):
    _, (problem,) = tenants({"name": "shop", **entry})
    assert expected in problem and "MARKER" not in problem


def test_a_cluster_listed_twice_is_refused():
    assert "same name" in tenants("a", "a")[1][0]
    assert "same cluster" in tenants(*({"name": name, "kubeconfig": kubeconfig()} for name in "ab"))[1][0]


def test_only_the_chosen_context_goes_to_git():
    config = json.loads(kubeconfig())
    config["users"].append({"name": "other", "user": {"token": "OTHER"}})
    (tenant,), _ = tenants({"name": "shop", "kubeconfig": json.dumps(config, indent=1)})
    assert "MARKER" in str(tenant.kubeconfig) and "OTHER" not in str(tenant.kubeconfig)


def test_a_tenant_may_have_its_own_credential_and_never_inherits_the_sops_key():
    (plain, own), _ = tenants("plain", {"name": "own", "git_password": "its-own", "sops_key": AGE})
    assert (plain.settings.credential["password"], plain.settings["flux_sops_key"]) == ("MARKER", None)
    assert (own.settings.credential["password"], own.settings["flux_sops_key"].kind) == ("its-own", "age")


def test_the_examples_tenants_are_valid(tmp_path):
    example = yaml.safe_load((Path(__file__).parents[5] / "inventories/gitops/group_vars/all.yml").read_text())
    (tmp_path / "edge").write_text(kubeconfig())
    entries = [{**e, "kubeconfig": "edge"} if "kubeconfig" in e else e for e in example["flux_tenants"]]
    found, problems = tenants(*entries, folder=tmp_path)
    assert (len(found), problems) == (3, [])


def thing(kind, api="v1", name="a", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


def test_a_cni_object_without_a_namespace_gets_one_only_if_its_kind_has_any():
    crd = thing("CustomResourceDefinition", "apiextensions.k8s.io/v1")
    crd["spec"] = {"scope": "Namespaced", "names": {"kind": "Peer"}}
    objects = [crd, thing("Peer", "cni.example.com/v1"), thing("Pool", "cni.example.com/v1"), thing("ConfigMap")]
    rendered = _tenant_cni.render(_tenant_cni.Cni(manifests=yaml.safe_dump_all(objects)), "shop")
    assert [item["metadata"].get("namespace") for item in rendered] == [None, "kube-system", None, "kube-system"]
    assert [_tenant_cni.is_custom(item) for item in rendered] == [False, True, True, False]


class Repository:
    """Runs the layout, with a cipher and a chart that, like the real ones, never give the same output twice."""

    def __init__(self, root):
        self.root, self.tree, self.counter = root, _tenant_tree.Tree(root), itertools.count()

    def encrypt(self, secret):
        return f"sops: {next(self.counter)} {base64.b85encode(json.dumps(secret).encode()).decode()}\n"

    def decrypt(self, text):
        return json.loads(base64.b85decode(text.split()[2]))

    def render(self, cni, tenant):
        secret = thing("Secret", stringData={"key": str(next(self.counter))})
        return [thing("ConfigMap", data=cni.values), secret, thing("Pool", "cni.example.com/v1")]

    def run(self, *entries, shared=SHARED, **variables):
        listed, problems = tenants(*entries, **variables)
        assert not problems
        flux = [thing("CustomResourceDefinition"), thing("Namespace")]
        planner = _tenant_layout.Planner(settings(**variables), self.tree, lambda _: flux, lambda _: ["r"], self.render)
        planner.shared = shared
        for tenant in listed:
            tenant.settings.shared_key = shared.identity if shared else ""
        layout = planner.layout(listed)
        edits = self.tree.plan(layout.files, layout.unwanted, self)
        self.notes = "\n".join(_tenant_notes.lines(self.tree, layout, edits, listed))
        self.tree.carry_out(edits)
        return edits

    def edit(self, path):
        text = (self.root / path).read_text() + "# mine\n"
        (self.root / path).write_text(text)
        return text


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path)


def test_every_object_passes_the_real_crds_and_nothing_remote_is_ever_pruned(repo, upstream):
    repo.run("shop", {"name": "edge", "method": CRS})
    crds = {"Kustomization": "flux-kustomization", "GitRepository": "flux-gitrepository"}
    crds["ClusterResourceSet"] = "capi-clusterresourceset"
    paths = (path for path in repo.root.glob("cluster*/**/*.yaml") if "sops" not in path.name)
    objects = [item for path in paths for item in yaml.safe_load_all(path.read_text()) if "spec" in item]
    assert {item["kind"] for item in objects} == crds.keys()
    for item in objects:
        validate(item, upstream / f"crds/{crds[item['kind']]}.yaml")
    remote = [item["spec"] for item in objects if "kubeConfig" in item["spec"]]
    assert [(spec["prune"], spec["deletionPolicy"]) for spec in remote] == [(False, "Orphan")] * 2


def test_adding_a_tenant_edits_no_file_so_pull_requests_cannot_conflict(repo):
    repo.run("a")
    before = set(repo.tree.files("."))
    edits = repo.run("b", "a")
    assert edits.write and not before & {*edits.write, *edits.remove}


def test_a_new_password_rewrites_only_its_secret(repo):
    repo.run("shop")
    assert list(repo.run("shop", flux_git_password="new").write) == ["clusterconfig/shop/stage1/flux-git.sops.yaml"]


def test_an_edited_file_is_neither_overwritten_nor_removed(repo):
    repo.run("shop")
    paths = ("clusterconfig/shop/stage2/flux-sync.yaml", "clusterconfig/shop/stage1/flux-git.sops.yaml")
    texts = list(map(repo.edit, paths))
    assert not repo.run("shop", flux_git_branch="next", flux_git_password="")
    assert [(repo.root / path).read_text() for path in paths] == texts and f"kept: {paths[0]}" in repo.notes


def test_line_ends_that_git_changed_are_no_edit(repo):
    repo.run("shop")
    for path in repo.root.rglob("*.yaml"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert not repo.run("shop")
    assert repo.run("shop", flux_git_branch="next").write


def test_a_departed_tenant_loses_only_its_attachment_and_not_even_that_once_edited(repo):
    repo.run("a", "b")
    repo.edit("clusters/kubemesh/tenants/b/kustomizations.yaml")
    edits = repo.run()
    assert (edits.remove, edits.write) == (["clusters/kubemesh/tenants/a/kustomizations.yaml"], {})
    assert "b left flux_tenants and stays attached" in repo.notes


def test_a_chart_is_rendered_again_only_for_new_values_or_a_missing_file(repo):
    shop, base = {"name": "shop", "cni": "cilium"}, "clusterconfig/shop"
    repo.run(shop)
    assert not repo.run(shop)
    (repo.root / base / "stage2/cni.yaml").unlink()
    assert f"{base}/stage2/cni.yaml" in repo.run(shop).write
    repo.edit(f"{base}/stage1/cni.yaml")
    shop["cni"] = {"chart": "cilium", "values": {"debug": {"enabled": True}}}
    assert repo.run(shop).kept == [f"{base}/stage1/cni.yaml"]
    assert not repo.run(shop)


def test_a_kustomization_of_the_users_that_would_hide_a_tenant_is_named(repo):
    (repo.root / "clusters/kubemesh").mkdir(parents=True)
    (repo.root / "clusters/kubemesh/kustomization.yaml").write_text("resources: [capi.yaml, namespaces]\n")
    repo.run("shop")
    assert "kustomization.yaml does not list tenants/shop/kustomizations.yaml" in repo.notes


def test_a_resource_set_carries_the_users_files_too_but_refuses_an_encrypted_one(repo):
    edge, own = {"name": "edge", "method": CRS}, repo.root / "clusterconfig/edge/stage2/own.yaml"
    repo.run(edge)
    own.write_text(yaml.safe_dump(thing("ConfigMap")))
    assert "edge-stage2-own" in repo.run(edge).write["clusterconfig/edge/resource-set/resource-set.yaml"]
    own.write_text(repo.encrypt({}))
    with pytest.raises(KubemeshError, match="is encrypted"):
        repo.run(edge)


def test_nothing_is_written_through_a_link(repo, tmp_path_factory):
    (repo.root / "clusterconfig").symlink_to(outside := tmp_path_factory.mktemp("outside"))
    with pytest.raises(KubemeshError, match="is a file or a link"):
        repo.run("shop")
    assert not list(outside.iterdir()) and len(list(repo.root.iterdir())) == 1


def spec(repo, path, index=0):
    return list(yaml.safe_load_all((repo.root / path).read_text()))[index]["spec"]


def test_calico_by_name_is_its_operators_chart():
    (tenant,), _ = tenants({"name": "shop", "cni": "calico"})
    assert (tenant.cni.chart, tenant.cni.namespace) == ("tigera-operator", "tigera-operator")


def test_each_folder_is_encrypted_for_the_clusters_that_apply_it_and_no_other(repo):
    repo.run("plain", {"name": "own", "sops_key": AGE})
    repo.run("plain")
    rules = yaml.safe_load((repo.root / ".sops.yaml").read_text())["creation_rules"]

    def recipients(path):
        return next((rule["age"] for rule in rules if re.search(rule["path_regex"], path)), None)

    for folder in ("infrastructure/common", "infrastructure/monitoring", "clusters/plain", "clusters/plain/capi"):
        assert recipients(f"{folder}/a.yaml") == "age1shared,r"
    for folder in ("clusters/kubemesh", "capi/kubemesh", "clusterconfig/plain", "clusters/own"):
        assert recipients(f"{folder}/a.yaml") == "r"
    assert recipients("elsewhere/a.yaml") is None


def test_a_tree_of_the_first_release_keeps_its_capi_folder_and_its_tenants_learn_to_decrypt(repo):
    repo.run("shop", "edited", shared=None)
    assert spec(repo, "clusters/kubemesh/capi.yaml")["path"] == "./capi/kubemesh"
    capi = repo.root / "clusters/kubemesh/capi.yaml"
    capi.write_text(_tenant_tree.stamped(repo.tree.read(str(capi)).body.replace("capi/kubemesh", "capi")))
    repo.edit("clusters/edited/infrastructure.yaml")
    repo.run("shop", "edited")
    assert spec(repo, "clusters/kubemesh/capi.yaml")["path"] == "./capi"
    assert spec(repo, "clusters/shop/infrastructure.yaml")["decryption"]["provider"] == "sops"
    assert "Your clusters/edited/infrastructure.yaml has no decryption" in repo.notes
    repo.run("other", flux_git_path="clusters/second")
    assert "clusters/kubemesh/capi.yaml applies all of capi/" in repo.notes


def test_stage_2_gives_its_worker_back_within_a_minute(repo):
    repo.run("shop")
    assert spec(repo, "clusters/kubemesh/tenants/shop/kustomizations.yaml", 1)["timeout"] == "1m"


def test_monitoring_goes_to_the_tenants_that_list_it_and_stays_when_it_is_dropped(repo):
    repo.run({"name": "shop", "infrastructure": "monitoring"}, "edge")
    path = "clusters/shop/infrastructure/monitoring.yaml"
    assert (spec(repo, path)["path"], spec(repo, path)["deletionPolicy"]) == ("./infrastructure/monitoring", "Orphan")
    assert repo.tree.files("clusters/edge") == ["clusters/edge/infrastructure.yaml"]
    assert repo.run("shop", "edge").remove == [path] and "but still runs it" in repo.notes
