"""The role and tenants.yml against real API servers, with the real flux, sops and helm."""

import base64
import json
import os
import shutil
from pathlib import Path

import flux_mirror
import yaml

CONTROLLERS = {"source-controller", "kustomize-controller", "helm-controller", "notification-controller"}
# A CNI in the manner of Calico's operator: a CRD, a workload, a custom resource, and a key that is new each time.
CHART = Path(__file__).parents[1] / "cni"


def names(objects, kind):
    return {item["metadata"]["name"] for item in objects if item["kind"] == kind}


def assert_no_secret_in(text, fleet):
    token = json.loads(fleet.servers.kubeconfig("shop").read_text())["users"][0]["user"]["token"]
    deploy, age = (fleet.home / "deploy").read_text(), (fleet.home / "age.key").read_text()
    encoded = [base64.b64encode(secret.encode()).decode()[-70:-10] for secret in (deploy, age)]
    for secret in (token, deploy.splitlines()[4], age.split()[-1], *encoded):
        assert secret not in text


def test_check_mode_names_what_it_would_create_and_creates_nothing(fleet):
    before = fleet.versions()
    run = fleet.play("flux", "--check")
    assert run.changed and "create: Namespace flux-system" in run
    assert fleet.versions() == before


def test_tenants_need_flux_on_the_management_cluster_first(fleet):
    assert "Run playbooks/flux.yml first" in fleet.play("tenants", ok=False, flux_tenants=["shop"])
    assert os.listdir(fleet.repo) == [".git"]


def test_the_role_installs_flux_from_a_verified_mirror_in_a_users_own_play(fleet):
    """With no flux on PATH."""
    tools, release = fleet.home / "bin", flux_mirror.fill(fleet.home / "mirror").parent
    tools.mkdir()
    (tools / "ansible-playbook").symlink_to(fleet.sh("which", "ansible-playbook").strip())
    assert not shutil.which("flux", path="/usr/bin:/bin")
    play = fleet.home / "own.yml"
    play.write_text("- {hosts: localhost, gather_facts: false, roles: [kubemesh.cluster.flux]}\n")
    with fleet.background("python3", "-m", "http.server", "--bind=127.0.0.1", "-d", release.parent, "8080"):
        run = fleet.play(
            play,
            "-vvv",
            "--diff",
            env={"PATH": f"{tools}:/usr/bin:/bin", "XDG_CACHE_HOME": fleet.home / "cache"},
            flux_download_url="http://127.0.0.1:8080",
            flux_extra_components="source-watcher",
            flux_registry="registry.example.com/fluxcd",
        )
    shutil.rmtree(release)
    assert_no_secret_in(run.output, fleet)
    deployments = fleet.get("deployments -n flux-system")["items"]
    assert names(deployments, "Deployment") == {*CONTROLLERS, "source-watcher"}
    for deployment in deployments:
        assert deployment["metadata"]["labels"]["app.kubernetes.io/version"] == "v2.8.8"
        assert deployment["spec"]["template"]["spec"]["containers"][0]["image"].startswith("registry.example.com/")
    source = fleet.get("gitrepository flux-system -n flux-system")["spec"]
    assert source["url"] == "ssh://git@git.example.com/platform/fleet.git"
    assert fleet.secret(source["secretRef"]["name"], "flux-system") == {
        "identity": (fleet.home / "deploy").read_text(),
        "known_hosts": (fleet.home / "known_hosts").read_text().strip() + "\n",
    }


def test_with_slurm_on_flux_tolerates_its_lock_and_a_dropped_component_goes(fleet):
    hosts = fleet.home / "slurm.ini"
    hosts.write_text("[slurm_nodes]\nnode1\n")
    fleet.play("flux", f"-i{hosts}")
    deployments = fleet.get("deployments -n flux-system")["items"]
    assert names(deployments, "Deployment") == CONTROLLERS
    for deployment in deployments:
        tolerations = deployment["spec"]["template"]["spec"]["tolerations"]
        assert tolerations == [{"key": "sunk.coreweave.com/lock", "operator": "Exists"}]
    before = fleet.versions()
    assert not fleet.play("flux", f"-i{hosts}").changed
    assert fleet.versions() == before


def test_the_plan_names_its_api_server_and_awxs_credential_for_another_cluster_diverts_nothing(fleet):
    shop = yaml.safe_load(fleet.servers.kubeconfig("shop").read_text())["clusters"][0]["cluster"]["server"]
    own = yaml.safe_load(fleet.servers.kubeconfig("management").read_text())["clusters"][0]["cluster"]["server"]
    credential = {"K8S_AUTH_HOST": shop, "K8S_AUTH_API_KEY": "another", "K8S_AUTH_VERIFY_SSL": "false"}
    for branch in ("other", "main"):
        assert f"API server: {own}" in fleet.play("flux", env=credential, flux_git_branch=branch)
        assert fleet.get("gitrepository flux-system -n flux-system")["spec"]["ref"] == {"branch": branch}


def test_waiting_ends_with_fluxs_own_message_and_then_succeeds(fleet):
    fleet.play("flux")
    message = "ssh: handshake failed: knownhosts: key mismatch"
    fleet.report("gitrepository", "flux-system", "flux-system", "False", "GitOperationFailed", message)
    run = fleet.play("flux", ok=False, flux_wait=True, flux_timeout="1")
    assert f"GitRepository flux-system/flux-system: GitOperationFailed: {message}" in run
    assert "Deployment flux-system/source-controller: is not available" in run

    for deployment in fleet.get("deployments -n flux-system")["items"]:
        status = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
        patch = json.dumps({"status": {**status, "observedGeneration": deployment["metadata"]["generation"]}})
        name = deployment["metadata"]["name"]
        fleet.kubectl("patch", "deployment", name, "-n", "flux-system", "--subresource=status", "-p", patch)
    inventory = {"entries": [{"id": "shop_web_apps_Deployment", "v": "v1"}]}
    fleet.report("gitrepository", "flux-system", "flux-system", "True", "Succeeded", "stored artifact")
    fleet.report("kustomization", "flux-system", "flux-system", "True", "Done", "Applied 1a2b", inventory=inventory)
    assert "has not synced since this run began" in fleet.play("flux", ok=False, flux_wait=True, flux_timeout="1")
    with fleet.answering():
        assert "Applied 1a2b" in fleet.play("flux", flux_wait=True, flux_timeout="30")


def test_another_folder_is_refused_since_flux_would_delete_what_it_lacks(fleet):
    assert "flux_allow_new_source=true" in fleet.play("flux", ok=False, flux_git_path="clusters/typo")
    assert fleet.get("kustomization flux-system -n flux-system")["spec"]["path"] == "./clusters/management"


def test_every_kubeconfig_that_flux_cannot_use_is_refused_with_its_reason(fleet):
    def variant(name, user=None, **cluster):
        config = json.loads(fleet.servers.kubeconfig("shop").read_text())
        config["clusters"][0]["cluster"].update(cluster)
        config["users"][0]["user"] = user or config["users"][0]["user"]
        (fleet.home / name).write_text(json.dumps(config))
        return {"name": name, "kubeconfig": str(fleet.home / name)}

    tenants = [
        variant("gke", {"exec": {"command": "gke-gcloud-auth-plugin"}}),
        variant("files", {"client-certificate": "/home/me/admin.crt", "client-key": "/home/me/admin.key"}),
        variant("local", server="https://127.0.0.1:6443"),
    ]
    run = fleet.play("tenants", ok=False, flux_tenants=tenants)
    assert "3 problems; nothing was changed" in run
    for reason in ('exec plugin "gke-gcloud-auth-plugin"', "refers to files (client-certificate", "loopback address"):
        assert reason in run

    fleet.kubectl("create", "secret", "generic", "gke-kubeconfig", f"--from-file=value={fleet.home / 'gke'}")
    itself = {"name": "itself", "kubeconfig": fleet.variables["flux_kubeconfig"]}
    sets = {"name": "sets", "method": "cluster_resource_set"}
    run = fleet.play("tenants", ok=False, flux_tenants=[{"name": "gke", "namespace": "default"}, itself, sets])
    assert "Secret default/gke-kubeconfig cannot be used by Flux. It logs in through the exec plugin" in run
    assert "leads to the management cluster itself" in run and "Install Cluster API" in run
    assert os.listdir(fleet.repo) == [".git"]


def test_a_new_tenant_that_cannot_be_checked_for_a_flux_of_its_own_needs_consent(fleet):
    config = fleet.servers.kubeconfig("shop").read_text().replace(":16444", ":16499")
    away = {"name": "away", "kubeconfig": f"{config}\n"}
    run = fleet.play("tenants", ok=False, flux_tenants=[away])
    assert "tenant away: it was not checked for a Flux of its own (The API at" in run
    assert os.listdir(fleet.repo) == [".git"]
    fleet.play("tenants", "--check", flux_tenants=[{**away, "allow_new_source": True}])


def test_tenants_get_their_files_and_two_kustomizations_and_check_mode_said_so(fleet):
    shop = {"name": "shop", "kubeconfig": str(fleet.servers.kubeconfig("shop")), "cni": {"chart": str(CHART)}}
    fleet.variables["flux_tenants"] = [shop, "later"]
    before = fleet.versions()
    predicted = fleet.play("tenants", "--check", "--diff", "-vvv")
    assert (os.listdir(fleet.repo), fleet.versions()) == ([".git"], before)

    run = fleet.play("tenants", "--diff", "-vvv")
    assert "Secret clusters/later-kubeconfig: does not exist yet" in run
    tree = {path: text for path, (text, _) in fleet.tree().items() if not path.startswith(".git/")}
    assert all(f"write: {path}" in predicted for path in tree)
    assert {"capi", "clusterconfig", "clusters", "infrastructure"} <= set(os.listdir(fleet.repo))
    assert_no_secret_in(predicted.output + run.output + "".join(tree.values()), fleet)
    assert not fleet.sh("git", "-C", fleet.repo, "rev-list", "--all") and not os.listdir(fleet.home / "tmp")
    for name in ("shop", "later"):
        first, second = (fleet.get(f"kustomization {name}-stage{n} -n clusters")["spec"] for n in (1, 2))
        assert first["kubeConfig"] == second["kubeConfig"] == {"secretRef": {"name": f"{name}-kubeconfig"}}
        assert second["dependsOn"] == [{"name": f"{name}-stage1"}]


def test_stage_2_alone_fails_on_the_empty_tenant_and_the_stages_apply_in_order(fleet):
    # From here on the tenant is reached as Flux would reach it: through the Secret.
    fleet.servers.kubeconfig("through-secret").write_text(fleet.secret("shop-kubeconfig", "clusters")["value"])
    first, second = fleet.build("shop-stage1"), fleet.build("shop-stage2")
    alone = fleet.apply(second, on="through-secret")
    assert alone.returncode and "no matches for kind" in alone.stderr
    for stage in (first, second):
        done = fleet.apply(stage, on="through-secret")
        assert done.returncode == 0, done.stderr

    assert names(fleet.get("deployments -n flux-system", "shop")["items"], "Deployment") == CONTROLLERS
    assert names(first, "DaemonSet") == {"mesh"} and names(second, "Mesh") == {"default"}
    assert not names(first, "Job"), "a hook that uninstalls the CNI"
    assert fleet.secret("mesh-key", "kube-system", "shop")["key"] not in str(fleet.tree())
    source = fleet.get("gitrepository flux-system -n flux-system", "shop")["spec"]
    credential = fleet.secret(source["secretRef"]["name"], "flux-system", "shop")
    assert credential["identity"] == (fleet.home / "deploy").read_text()
    assert names(fleet.get("secrets -n flux-system", "shop")["items"], "Secret") == {"flux-git", "flux-sops"}


def test_the_tenant_then_syncs_its_own_folder_and_the_common_one(fleet):
    common = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "common", "namespace": "default"}}
    assert fleet.apply(fleet.build("flux-system", "flux-system", "shop"), on="shop").returncode == 0
    assert fleet.build("infrastructure", "flux-system", "shop") == []
    (fleet.repo / "infrastructure/common/settings.yaml").write_text(yaml.safe_dump(common))
    assert names(fleet.build("infrastructure", "flux-system", "shop"), "ConfigMap") == {"common"}


def test_a_second_run_changes_neither_the_cluster_nor_the_working_tree(fleet):
    before = fleet.versions(), fleet.tree()
    assert not fleet.play("tenants").changed
    assert (fleet.versions(), fleet.tree()) == before


def test_the_role_leaves_alone_a_flux_that_the_management_cluster_applies(fleet):
    before = fleet.versions("shop")
    run = fleet.play("flux", flux_kubeconfig=str(fleet.servers.kubeconfig("shop")))
    assert "by the Kustomization clusters/shop-stage1" in run
    assert fleet.versions("shop") == before


def test_waiting_for_tenants_ends_with_fluxs_own_message(fleet):
    message = "Secret/flux-system/flux-git dry-run failed: Forbidden"
    fleet.report("kustomization", "shop-stage1", "clusters", "False", "ReconciliationFailed", message)
    run = fleet.play("tenants", ok=False, flux_tenants_wait="yes", flux_timeout=1)
    assert f"Kustomization clusters/shop-stage1: ReconciliationFailed: {message}" in run


def test_a_removed_tenant_is_detached_and_stripped_of_nothing(fleet):
    """Even when someone has turned pruning on. The finalizer, which is Flux's, keeps the object in sight."""
    armed = {"metadata": {"finalizers": ["finalizers.fluxcd.io"]}, "spec": {"prune": True, "deletionPolicy": "Delete"}}
    fleet.kubectl("patch", "kustomization", "shop-stage1", "-n", "clusters", "--type=merge", "-p", json.dumps(armed))
    tree, tenant = fleet.tree(), fleet.versions("shop")
    fleet.variables["flux_tenants"] = ["later"]
    assert "shop is detached" in fleet.play("tenants")

    going = fleet.get("kustomization shop-stage1 -n clusters")
    assert going["metadata"]["deletionTimestamp"] and going["spec"]["deletionPolicy"] == "Orphan"
    left = fleet.get("kustomizations,secrets -n clusters")["items"]
    assert "shop-stage2" not in names(left, "Kustomization") and names(left, "Secret") == {"flux-sops"}
    assert fleet.tree() == {path: file for path, file in tree.items() if "/management/tenants/shop/" not in path}
    assert fleet.versions("shop") == tenant


def test_after_the_merge_git_alone_changes_the_management_cluster_and_edits_stay(fleet):
    done = fleet.apply(fleet.build("flux-system", "flux-system"))
    assert done.returncode == 0, done.stderr
    assert fleet.build("capi", "flux-system") == []
    edited = fleet.repo / "clusters/management/tenants/later/kustomizations.yaml"
    edited.write_text(edited.read_text().replace("interval: 10m", "interval: 1h"))
    before = fleet.versions(), fleet.tree()
    run = fleet.play("tenants")
    assert "kept: clusters/management/tenants/later/kustomizations.yaml" in run and not run.changed
    assert (fleet.versions(), fleet.tree()) == before


def test_a_cluster_resource_set_passes_the_real_crds_and_delivers_both_stages(fleet, upstream):
    crd = yaml.safe_load((upstream / "crds/capi-clusterresourceset.yaml").read_text())
    assert fleet.apply([crd]).returncode == 0
    fleet.variables["flux_tenants"].append(
        {"name": "edge", "method": "cluster_resource_set", "cni": {"chart": str(CHART)}}
    )
    assert "no Cluster in clusters has the label cluster.x-k8s.io/cluster-name=edge" in fleet.play("tenants")
    done = fleet.apply(fleet.build("edge-resource-set"))
    assert done.returncode == 0, done.stderr
    assert_no_secret_in(str(fleet.tree()) + fleet.kubectl("get", "configmaps", "-A", "-ojson"), fleet)

    for resource in fleet.get("clusterresourceset edge-bootstrap -n clusters")["spec"]["resources"]:
        item = fleet.get(f"{resource['kind']} {resource['name']} -n clusters")
        data = item["data"]
        if item["kind"] == "Secret":
            assert item["type"] == "addons.cluster.x-k8s.io/resource-set"
            data = fleet.secret(resource["name"], "clusters")
        done = fleet.apply([o for text in data.values() for o in yaml.load_all(text, yaml.CSafeLoader)], on="edge")
        assert done.returncode == 0, done.stderr
    assert fleet.get("kustomization flux-system -n flux-system", "edge")["spec"]["path"] == "./clusters/edge"
    assert fleet.secret("flux-git", "flux-system", "edge")["identity"] == (fleet.home / "deploy").read_text()
    assert fleet.get("mesh default", "edge") and fleet.secret("mesh-key", "kube-system", "edge")
    before = fleet.versions(), fleet.tree()
    assert not fleet.play("tenants").changed
    assert (fleet.versions(), fleet.tree()) == before


def test_a_folder_that_git_already_has_is_not_applied_before_the_merge(fleet):
    (fleet.repo / "clusterconfig/back/stage1").mkdir(parents=True)
    (fleet.repo / "clusterconfig/back/stage1/README.md").write_text("From when it was a tenant before.")
    git = ("git", "-C", fleet.repo, "-c", "user.name=test", "-c", "user.email=test@example.com")
    fleet.sh(*git, "add", "clusterconfig/back")
    fleet.sh(*git, "commit", "--message=back")
    fleet.variables["flux_tenants"].append("back")
    assert "The merge creates Kustomization clusters/back-stage1" in fleet.play("tenants")
    assert "back-stage1" not in names(fleet.get("kustomizations -n clusters")["items"], "Kustomization")


def test_a_tenant_whose_objects_a_new_flux_could_not_read_is_refused(fleet):
    crd = fleet.get("crd buckets.source.toolkit.fluxcd.io", "edge")
    crd["spec"]["versions"].append({**crd["spec"]["versions"][0], "name": "v1alpha1", "storage": True})
    crd["spec"]["versions"][0]["storage"] = False
    fleet.kubectl("replace", "-f-", on="edge", stdin=json.dumps(crd))
    kubeconfig = f"--from-file=value={fleet.servers.kubeconfig('edge')}"
    fleet.kubectl("create", "secret", "generic", "edge-kubeconfig", "-n", "clusters", kubeconfig)
    assert "tenant edge: buckets.source.toolkit.fluxcd.io may hold objects stored as" in fleet.play("tenants", ok=False)


def test_every_flux_object_also_passes_the_crds_of_the_next_flux(fleet, upstream):
    crds = [
        yaml.safe_load((upstream / f"crds/flux-{kind}.yaml").read_text()) for kind in ("kustomization", "gitrepository")
    ]
    assert fleet.apply(crds).returncode == 0
    written = [item for path in fleet.repo.glob("cluster*/**/*.yaml") for item in yaml.safe_load_all(path.read_text())]
    objects = [item for item in written if ".toolkit.fluxcd.io/" in item["apiVersion"]]
    assert {"edge-resource-set", "later-stage2", "capi", "infrastructure"} <= names(objects, "Kustomization")
    done = fleet.apply(objects, "--dry-run=server")
    assert done.returncode == 0, done.stderr
