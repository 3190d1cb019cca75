"""A user's folder next to three empty API servers, and the steps that Flux's controllers would take."""

import base64
import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from api_server import ApiServers
from bare_driver import Controller


def documents(text):
    return [item for item in yaml.load_all(text, yaml.CSafeLoader) if item]


class Fleet(Controller):
    def __init__(self, home):
        super().__init__(home, "management", "shop", "edge")
        self.repo = home / "fleet"
        self.sh("git", "init", "--quiet", self.repo)
        self.sh("age-keygen", "-o", home / "age.key")
        for name in ("deploy", "host"):
            self.sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name)
        (home / "known_hosts").write_text(f"git.example.com {(home / 'host.pub').read_text()}")
        self.variables = {
            "flux_git_url": "git@git.example.com:platform/fleet.git",
            "flux_git_path": "clusters/management",
            "flux_git_ssh_key": (home / "deploy").read_text(),
            "flux_git_known_hosts": str(home / "known_hosts"),
            "flux_sops_key": str(home / "age.key"),
            "flux_kubeconfig": str(self.servers.kubeconfig("management")),
            "flux_repository_dir": str(self.repo),
            "flux_wait": "false",
        }

    def secret(self, name, namespace, on="management"):
        data = self.get(f"secret {name} -n {namespace}", on)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def apply(self, objects, *options, on="management"):
        """As Flux does: namespaces and CRDs first. The result is kubectl's."""
        first = [item for item in objects if item["kind"] in ("Namespace", "CustomResourceDefinition")]
        flags = ("--server-side", "--force-conflicts", "--validate=strict", "--field-manager=kustomize-controller")
        for part in filter(None, (first, [item for item in objects if item not in first])):
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": part})
            done = self.servers.kubectl("apply", *flags, *options, "-f-", name=on, stdin=listed)
            if done.returncode:
                break
            if part is first and any(item["kind"] != "Namespace" for item in first):
                self.kubectl("wait", "crd", "--all", "--for=condition=Established", on=on)
        return done

    def build(self, name, namespace="clusters", on="management"):
        """The real `flux build` of a live Kustomization. It masks Secrets, so sops decrypts those, with its key."""
        spec = self.get(f"kustomization {name} -n {namespace}", on)["spec"]
        options = (f"--namespace={namespace}", f"--path={spec['path']}", f"--kubeconfig={self.servers.kubeconfig(on)}")
        objects = documents(self.sh("flux", "build", "kustomization", name, *options, cwd=self.repo))
        clear = {}
        for path in (self.repo / spec["path"]).rglob("*.sops.yaml"):
            key = self.secret(spec["decryption"]["secretRef"]["name"], namespace, on)["sops.agekey"]
            secret = yaml.safe_load(self.sh("sops", "decrypt", path, SOPS_AGE_KEY=key))
            clear[secret["metadata"]["name"]] = secret
        for item in (item for item in objects if item["kind"] == "Secret"):
            secret = clear.pop(item["metadata"]["name"])
            item.update({field: secret[field] for field in ("data", "stringData") if field in secret})
        assert not clear, "an encrypted file is not part of the build"
        return objects

    def report(self, kind, name, namespace, status, reason, message, **more):
        """Set the Ready condition, as the object's controller would."""
        generation = self.get(f"{kind} {name} -n {namespace}")["metadata"]["generation"]
        ready = {"type": "Ready", "status": status, "reason": reason, "message": message}
        ready.update(observedGeneration=generation, lastTransitionTime="2026-01-01T00:00:00Z")
        patch = json.dumps({"status": {"conditions": [ready], **more}})
        self.kubectl("patch", kind, name, "-n", namespace, "--subresource=status", "--type=merge", "-p", patch)

    @contextlib.contextmanager
    def answering(self):
        """Flux's controllers answer a request to sync. Here they do so with the condition that they have."""
        done = threading.Event()

        def answer():
            while not done.wait(0.5):
                for item in self.get("gitrepositories,kustomizations -A")["items"]:
                    metadata = item["metadata"]
                    request = metadata["annotations"].get("reconcile.fluxcd.io/requestedAt")
                    if request != item.get("status", {}).get("lastHandledReconcileAt"):
                        where = (item["kind"], metadata["name"], "-n", metadata["namespace"], "--subresource=status")
                        patch = json.dumps({"status": {"lastHandledReconcileAt": request}})
                        self.kubectl("patch", *where, "--type=merge", "-p", patch)

        with ThreadPoolExecutor() as pool:
            answers = pool.submit(answer)
            try:
                yield
            finally:
                done.set()
        answers.result()

    def tree(self):
        files = (path for path in self.repo.rglob("*") if path.is_file())
        return {str(path.relative_to(self.repo)): (path.read_text(), path.stat().st_mtime_ns) for path in files}

    def versions(self, on="management"):
        """The resource version of every object of a kind that a run could write."""
        kinds = "ns,crd,secret,cm,sa,svc,deploy,netpol,quota,clusterrole,clusterrolebinding"
        kinds += ",kustomization,gitrepository" if "gitrepositories" in self.kubectl("get", "crd", on=on) else ""
        items = self.get(f"{kinds} -A", on)["items"]
        return {item["metadata"]["uid"]: item["metadata"]["resourceVersion"] for item in items}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A file's tests run in order, on one management cluster and one working tree."""
    home = tmp_path_factory.mktemp("flux")
    try:
        yield Fleet(home)
    finally:
        ApiServers(home / "servers").down()
