"""The role and tenants.yml, with Flux's own source-controller and kustomize-controller doing the work."""

import base64
import json

from lab_driver import eventually


def thing(kind, name, word="first"):
    metadata = {"name": name, "namespace": "default"}
    return {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": metadata,
        "stringData" if kind == "Secret" else "data": {"word": word},
    }


def word(fleet, kind, name, on="management"):
    text = fleet.get(f"{kind} {name}", on)["data"]["word"]
    return base64.b64decode(text).decode() if kind == "secret" else text


def names(fleet, what, on):
    return {item["metadata"]["name"] for item in fleet.get(what, on)["items"]}


def tenant(fleet, name, **keys):
    return {"name": name, "kubeconfig": str(fleet.servers.kubeconfig(name)), **keys}


def test_the_run_ends_when_flux_has_applied_the_newest_commit(fleet):
    assert "nothing to apply until that folder is pushed" in fleet.play("flux")
    for text in ("first", "second"):
        commit = fleet.push({"clusters/management/own.yaml": thing("ConfigMap", "own", text)})
        run = fleet.play("flux")
        assert f"Applied revision: main@sha1:{commit}" in run and not run.changed
        assert word(fleet, "configmap", "own") == text


def test_a_wrong_password_fails_the_run_although_flux_was_ready(fleet):
    run = fleet.play("flux", ok=False, flux_git_password="wrong", flux_timeout=8)
    assert "GitRepository flux-system/flux-system: GitOperationFailed" in run
    fleet.play("flux")


def test_another_branch_or_a_pinned_tag_is_not_left_by_accident(fleet):
    fleet.push(branch="production")
    fleet.play("flux", flux_git_branch="production", flux_allow_new_source=True)
    assert "(branch production), not" in fleet.play("flux", ok=False)
    pin = json.dumps({"spec": {"ref": {"tag": "v1"}}})
    fleet.kubectl("patch", "gitrepository", "flux-system", "-nflux-system", "--type=merge", "-p", pin)
    assert "(tag v1), not" in fleet.play("flux", ok=False, flux_git_branch="production")
    fleet.play("flux", flux_allow_new_source=True)
    assert fleet.get("gitrepository flux-system -n flux-system")["spec"]["ref"] == {"branch": "main"}


def test_a_tenant_that_has_a_flux_of_its_own_is_refused_and_keeps_its_workloads(fleet):
    fleet.push({"apps/shop.yaml": thing("ConfigMap", "workload")}, "old")
    own = {"flux_git_url": fleet.variables["flux_git_url"].replace("fleet", "old"), "flux_git_path": "apps"}
    fleet.play("flux", flux_kubeconfig=str(fleet.servers.kubeconfig("legacy")), flux_sops_key="", **own)

    run = fleet.play("tenants", ok=False, flux_tenants=[tenant(fleet, "legacy")])

    assert "tenant legacy: The cluster syncs apps of" in run and "Of its 1 objects" in run
    assert not fleet.sh("git", "-C", fleet.repo, "status", "--porcelain")
    assert names(fleet, "kustomizations -A", "management") == {"flux-system"}
    assert word(fleet, "configmap", "workload", "legacy") == "first"


def test_both_stages_make_a_tenant_that_decrypts_its_secrets_and_runs_what_it_chose(fleet, real):
    (calico,) = real.glob("flux/charts/tigera-operator-*.tgz")
    cni = {"chart": str(calico), "namespace": "tigera-operator"}
    cni["values"] = {part: {"enabled": False} for part in ("apiServer", "goldmane", "whisker")}
    fleet.write({"infrastructure/extra/settings.yaml": thing("ConfigMap", "extra")})
    fleet.variables["flux_tenants"] = [tenant(fleet, "shop", cni=cni, infrastructure=["extra", "monitoring"])]
    fleet.play("tenants")
    assert not names(fleet, "crds", "shop"), "nothing reaches a tenant before the merge"
    places = {"common": "infrastructure/common", "shops": "clusters/shop", "managements": "clusters/management"}
    commit = fleet.push({f"{folder}/secret.yaml": thing("Secret", name, "MARKER") for name, folder in places.items()})
    assert "MARKER" not in fleet.sh("git", "-C", fleet.repo, "log", "--patch")

    run = fleet.play("tenants", flux_tenants_wait=True)

    assert f"flux-system/infrastructure on shop: ReconciliationSucceeded: Applied revision: main@sha1:{commit}" in run
    assert not run.changed
    assert [word(fleet, "secret", name, "shop") for name in ("common", "shops")] == ["MARKER"] * 2
    assert word(fleet, "secret", "managements") == "MARKER"
    assert word(fleet, "configmap", "extra", "shop") == "first"
    assert fleet.get("installation default", "shop") and fleet.get(
        "deployment tigera-operator -n tigera-operator", "shop"
    )
    assert names(fleet, "helmreleases -n monitoring", "shop") == {"kube-prometheus-stack"}
    key = base64.b64decode(fleet.get("secret flux-sops -n flux-system", "shop")["data"]["shared.agekey"]).decode()
    for path in ("clusters/management/secret.yaml", "clusters/management/tenants/shop/kubeconfig.sops.yaml"):
        assert fleet.attempt("sops", "decrypt", fleet.repo / path, SOPS_AGE_KEY=key).returncode


def test_the_wait_follows_a_new_commit_to_the_tenant_and_names_a_secret_that_it_cannot_open(fleet):
    fleet.push({"infrastructure/extra/settings.yaml": thing("ConfigMap", "extra", "second")})
    fleet.play("tenants", flux_tenants_wait=True)
    assert word(fleet, "configmap", "extra", "shop") == "second"

    misplaced = fleet.repo / "infrastructure/extra/secret.yaml"
    misplaced.write_text((fleet.repo / "clusters/management/secret.yaml").read_text())
    fleet.push()
    run = fleet.play("tenants", ok=False, flux_tenants_wait=True, flux_timeout=40)
    assert "shop cannot decrypt infrastructure/extra/secret.yaml" in run
    assert "Kustomization flux-system/infrastructure-extra on shop: " in run.output.rpartition("are not ready")[2]
    misplaced.unlink()


def test_after_flux_uninstall_that_tenant_joins_with_its_workloads(fleet):
    legacy = fleet.servers.kubeconfig("legacy")
    fleet.sh("flux", "uninstall", "--silent", "--keep-namespace", f"--kubeconfig={legacy}")
    fleet.variables["flux_tenants"].append(tenant(fleet, "legacy"))
    fleet.play("tenants")
    fleet.push()
    fleet.play("tenants", flux_tenants_wait=True)
    assert word(fleet, "configmap", "workload", "legacy") == "first"
    assert word(fleet, "secret", "common", "legacy") == "MARKER"
    assert "extra" not in names(fleet, "configmaps", "legacy")


def test_a_detached_tenant_is_taken_over_when_asked(fleet):
    fleet.variables["flux_tenants"].pop()
    fleet.play("tenants")
    fleet.push()
    fleet.play("flux")
    eventually(lambda: "legacy-stage1" not in names(fleet, "kustomizations -A", "management"))
    own = {"flux_kubeconfig": str(fleet.servers.kubeconfig("legacy")), "flux_git_path": "clusters/legacy"}
    assert "flux_take_over=true" in fleet.play("flux", **own)
    assert fleet.play("flux", flux_take_over=True, **own).changed
    run = fleet.play("flux", **own)
    assert not run.changed and "from Git" not in run
    assert word(fleet, "secret", "common", "legacy") == "MARKER"


def test_a_merge_changes_the_management_clusters_own_flux_and_removing_the_file_does_not_remove_flux(fleet):
    def image():
        return fleet.get("deployment source-controller -n flux-system")["spec"]["template"]["spec"]["containers"][0][
            "image"
        ]

    fleet.play("tenants", flux_in_git=True)
    fleet.push()
    fleet.play("flux")
    moved = {"flux_in_git": True, "flux_registry": "registry.example.com/fluxcd"}
    fleet.play("tenants", **moved)
    assert "run playbooks/tenants.yml and merge" in fleet.play("flux", **moved)
    assert not image().startswith("registry.example.com/")
    fleet.push()
    fleet.play("flux", **moved)
    assert image().startswith("registry.example.com/")

    fleet.play("tenants")
    fleet.push()
    fleet.play("flux")
    assert "flux_take_over=true" in fleet.play("flux")
    assert len(names(fleet, "deployments -n flux-system", "management")) == 4
