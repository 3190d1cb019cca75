"""Three API servers, a Git server, and Flux's own controllers wherever their Deployments appear."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml
from api_server import PRIVATE_ADDRESS, ApiServers
from bare_driver import Controller

CLUSTERS = ("management", "shop", "legacy")
PASSWORD = "MARKER-of-git"


class Kubelet(threading.Thread):
    """Runs source-controller and kustomize-controller as processes, with their Deployments' arguments and accounts.

    Flux's other Deployments are only reported available.
    """

    def __init__(self, fleet, programs):
        super().__init__()
        self.fleet, self.programs, self.running, self.ending = fleet, programs, {}, threading.Event()

    def run(self):
        while not self.ending.wait(2):
            for cluster in CLUSTERS:
                listed = self.fleet.servers.kubectl("get", "deployments", "-nflux-system", "-ojson", name=cluster)
                self.keep(cluster, {each["metadata"]["name"]: each for each in json.loads(listed.stdout)["items"]})
        for cluster in CLUSTERS:
            self.keep(cluster, {})

    def keep(self, cluster, deployments):
        for key in [key for key in self.running if key[0] == cluster and key[1] not in deployments]:
            process = self.running.pop(key)
            process.kill()
            process.wait()
        for name, deployment in deployments.items():
            process = self.running.get((cluster, name))
            if (self.programs / name).exists() and (not process or process.poll() is not None):
                self.begin(cluster, name, deployment["spec"]["template"]["spec"])
            generation = deployment["metadata"]["generation"]
            if deployment["status"].get("observedGeneration") != generation:
                status = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
                patch = json.dumps({"status": {**status, "observedGeneration": generation}})
                where = ("deployment", name, "-nflux-system", "--subresource=status")
                self.fleet.servers.kubectl("patch", *where, "-p", patch, name=cluster)

    def begin(self, cluster, name, pod):
        servers, folder = self.fleet.servers, self.fleet.home / f"{cluster}-{name}"
        token = servers.kubectl("create", "token", pod["serviceAccountName"], "-nflux-system", name=cluster).stdout
        if not token:
            return
        (folder / "data").mkdir(parents=True, exist_ok=True)
        config = json.loads(servers.kubeconfig(cluster).read_text())
        config["users"][0]["user"] = {"token": token.strip()}
        (folder / "kubeconfig").write_text(json.dumps(config))
        # The clusters share one network, and it has no DNS.
        own = ["--events-addr=", "--metrics-addr=0", "--health-addr=0", "--enable-leader-election=false"]
        if name == "source-controller":
            address = f"{PRIVATE_ADDRESS}:{9090 + CLUSTERS.index(cluster)}"
            own += [f"--storage-path={folder}/data", f"--storage-addr={address}", f"--storage-adv-addr={address}"]
        env = ("env", "-i", f"KUBECONFIG={folder}/kubeconfig", "RUNTIME_NAMESPACE=flux-system", f"TMPDIR={folder}")
        argv = servers.command(*env, self.programs / name, *pod["containers"][0]["args"], *own)
        with (folder / "log").open("a") as log:
            self.running[cluster, name] = subprocess.Popen(argv, stdout=log, stderr=log)


class Fleet(Controller):
    def __init__(self, home):
        super().__init__(home, *CLUSTERS)
        self.git_server, self.repo = home / "git", home / "fleet"
        for name in ("fleet", "old"):
            self.sh("git", "init", "--quiet", "--bare", "--initial-branch=main", self.git_server / f"{name}.git")
            self.sh("git", "clone", "--quiet", self.git_server / f"{name}.git", home / name)
            self.push({"README.md": name}, name)
        self.sh(
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=git"),
            *("-addext", f"subjectAltName=IP:{PRIVATE_ADDRESS}", "-keyout", "tls.key", "-out", "tls.crt"),
            cwd=self.git_server,
        )
        self.sh("age-keygen", "-o", home / "age.key")
        self.variables = {
            "flux_git_url": f"https://{PRIVATE_ADDRESS}:8443/fleet.git",
            "flux_git_path": "clusters/management",
            "flux_git_password": PASSWORD,
            "flux_git_ca": str(self.git_server / "tls.crt"),
            "flux_sops_key": str(home / "age.key"),
            "flux_kubeconfig": str(self.servers.kubeconfig("management")),
            "flux_repository_dir": str(self.repo),
            "flux_timeout": 200,
        }

    def write(self, files, repository="fleet"):
        """A Secret is encrypted as a user does it: by the rules of .sops.yaml, from the file's own folder."""
        for name, content in files.items():
            path = self.home / repository / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
            if "kind: Secret" in path.read_text():
                self.sh("sops", "encrypt", "--in-place", path.name, cwd=path.parent)

    def push(self, files=None, repository="fleet", branch="main"):
        """Returns the commit."""
        self.write(files or {}, repository)
        git = ("git", "-C", self.home / repository, "-c", "user.name=test", "-c", "user.email=test@example.com")
        self.sh(*git, "add", "--all")
        self.sh(*git, "commit", "--quiet", "--allow-empty", "--message=change")
        self.sh(*git, "push", "--quiet", "origin", f"HEAD:{branch}")
        return self.sh(*git, "rev-parse", "HEAD").strip()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, real):
    home = tmp_path_factory.mktemp("flux")
    try:
        fleet = Fleet(home)
        kubelet, server = Kubelet(fleet, real / "flux/bin"), Path(__file__).parents[1] / "git_server.py"
        with fleet.background(sys.executable, server, PRIVATE_ADDRESS, "8443", fleet.git_server, PASSWORD):
            kubelet.start()
            yield fleet
            kubelet.ending.set()
            kubelet.join()
    finally:
        ApiServers(home / "servers").down()
