"""A bare project behind the gcloud stand-in, and one API server that its cluster leads to. No route leads out."""

import json
import os
import sys
from pathlib import Path

import pytest
import stand_in_charts
from api_server import ApiServers
from bare_driver import Controller
from gcloud import state

STAND_INS = Path(state.__file__).parents[1]
OWN_KUBECONFIG = "apiVersion: v1\nkind: Config\ncurrent-context: my-own\n"


class Google(Controller):
    def __init__(self, home, upstream):
        super().__init__(home, "gke", controllers=True)
        self.config, self.kubeconfig = home / "gcloud", home / ".kube/gke_lab-project_us-central1-a_slurm.yaml"
        self.user = {"HOME": home, "KUBECONFIG": home / "own-kubeconfig"}
        self.env["CLOUDSDK_CONFIG"] = str(self.config)
        (home / "own-kubeconfig").write_text(OWN_KUBECONFIG)
        admin = json.loads(self.servers.kubeconfig().read_text())
        with self.project() as project:
            project["endpoint"] = admin["clusters"][0]["cluster"]
        (self.config / "token").write_text(admin["users"][0]["user"]["token"])
        self.user["PATH"] = os.pathsep.join([str(STAND_INS / "gcloud/bin"), self.sh("printenv", "PATH").strip()])
        self.kubectl("apply", "--server-side", f"--filename={upstream}/crds/gmp-podmonitoring.yaml")
        self.sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "ada")
        self.variables = {
            "gke_project": state.PROJECT,
            "gke_gpu_pools": [{"name": "l4"}],
            "gke_timeout": 60,
            "sunk_chart_mirror": str(stand_in_charts.folder(home / "charts", upstream)),
            "sunk_users": [{"name": "ada", "ssh_keys": [str(home / "ada.pub")]}],
            "sunk_timeout": 60,
        }

    def project(self):
        return state.opened(self.config)

    def __getitem__(self, key):
        with self.project() as project:
            return project[key]

    @property
    def mutations(self):
        return [call["argv"] for call in self["calls"] if call["mutates"]]

    def play(self, playbook="gke", *args, **options):
        """No container runs here, so what needs a command in a pod is left to the scenario sunk."""
        return super().play(playbook, "--skip-tags=sunk_users,sunk_verify", *args, env=self.user, **options)

    def versions(self):
        """What tells of a write to each object of a kind that a run could write."""
        items = self.get("ns,secret,cm,sa,svc,pvc,pv,netpol,deploy,sts,ds,podmonitoring -A")["items"]
        return {
            f"{item['kind']} {m.get('namespace')}/{m['name']}": m.get("generation", m["resourceVersion"])
            for item in items
            for m in [item["metadata"]]
        }


@pytest.fixture(scope="module")
def google(tmp_path_factory, upstream):
    home = tmp_path_factory.mktemp("gke")
    try:
        google = Google(home, upstream)
        with google.background(sys.executable, STAND_INS / "launch.py", "gcloud.cluster", google.servers.kubeconfig()):
            yield google
    finally:
        ApiServers(home / "servers").down()
