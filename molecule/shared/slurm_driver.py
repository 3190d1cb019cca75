"""How scenario tests use Slurm: over SSH as one of its users, and through the API."""

import base64
import subprocess

from lab_driver import LAB, STATE, eventually, pod

LOCK = "sunk.coreweave.com/lock"
LAB_KEY = STATE / "id_ed25519"


class User:
    def __init__(self, name, address, port=22, key=LAB_KEY):
        self.name, self.address, self.port, self.key = name, address, port, key

    def attempt(self, script):
        options = ("BatchMode=yes", "ConnectTimeout=5", "IdentitiesOnly=yes", "LogLevel=ERROR")
        options += ("StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null")
        ssh = ["ssh", "-F", "none", "-i", self.key, "-p", str(self.port), *(f"-o{option}" for option in options)]
        argv = [LAB, "run", *ssh, f"{self.name}@{self.address}", script]
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)

    def sh(self, script):
        done = self.attempt(f"set -e; {script}")
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    def is_refused(self):
        return "Permission denied" in self.attempt("true").stderr

    def state_of(self, job):
        return self.sh(f"sacct -XnP -j {job} -o state")

    def start_job(self, options=""):
        """It runs until `end_job`, and is not run again if its node fails."""
        script = "echo started; until [ -e end-$SLURM_JOB_ID ]; do sleep 1; done"
        job = self.sh(f"sbatch --parsable --no-requeue {options} --wrap '{script}'")
        eventually(lambda: self.attempt(f"cat slurm-{job}.out").stdout == "started\n")
        return job

    def end_job(self, job):
        self.sh(f"touch end-{job}")
        eventually(lambda: self.state_of(job) == "COMPLETED")

    def nodes(self):
        """Each Slurm node's state."""
        return dict(line.split() for line in self.sh("sinfo -hN -o '%N %T'").splitlines())


def lasting_pods(lab, where="--all-namespaces"):
    """The uid of each pod that is meant to go on running, by namespace/name."""
    return {
        f"{meta['namespace']}/{meta['name']}": meta["uid"]
        for pod in lab.get(f"pods {where}")["items"]
        if "deletionTimestamp" not in (meta := pod["metadata"]) and pod["spec"]["restartPolicy"] == "Always"
    }


def releases(lab):
    """The revision of each Helm release, apart from those of RKE2's Helm controller."""
    stored = lab.get("secrets --all-namespaces -l owner=helm,status=deployed")["items"]
    stored = [item for item in stored if not item["metadata"]["labels"]["name"].startswith(("rke2-", "nvidia-"))]
    return {item["metadata"]["labels"]["name"]: int(item["metadata"]["labels"]["version"]) for item in stored}


def secret(lab, namespace, name, key):
    return base64.b64decode(lab.get(f"secret -n {namespace} {name}")["data"][key]).decode()


def deployment(name, node):
    """A workload of the user's own, which does not tolerate the lock."""
    template = pod(name, node)
    labels = template["metadata"]["labels"]
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": template["spec"]}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": template["metadata"], "spec": spec}


def slurm_pod(lab, app, on="server1"):
    """The one Ready pod of `slurmd`, `slurmctld` or `login`."""

    def ready():
        pods = lab.get(f"pods -n slurm -l app.kubernetes.io/name={app}", on)["items"]
        settled = len(pods) == 1 and "deletionTimestamp" not in pods[0]["metadata"]
        conditions = (
            {each["type"]: each["status"] for each in pods[0]["status"].get("conditions", [])} if settled else {}
        )
        return conditions.get("Ready") == "True" and pods[0]["metadata"]["name"]

    return eventually(ready, 180)


def in_pod(lab, app, command):
    return lab.kubectl(f"exec -n slurm {slurm_pod(lab, app)} -c {app} -- {command}")
