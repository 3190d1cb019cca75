"""How scenario tests drive the lab: playbooks as a user runs them, and the hosts and the API as they are."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import testinfra
import yaml

ROOT = Path(__file__).resolve().parents[2]
LAB = str(ROOT / "tests/lab/lab")
NAME = os.environ.get("LAB_NAME", "")
# The lab's inventory, kubeconfig, SSH key and mirror files.
STATE = ROOT / ".lab" / NAME
DATA = "/var/lib/rancher/rke2"


@dataclass
class Run:
    rc: int
    output: str

    def _recap(self, field):
        return {host: int(n) for host, n in re.findall(rf"^(\S+)\s+: ok=.*?\b{field}=(\d+)", self.output, re.M)}

    @property
    def changed(self):
        """The hosts on which a task reported a change."""
        return {host for host, count in self._recap("changed").items() if count}

    @property
    def failed(self):
        return {host for host, count in self._recap("failed").items() if count}

    @property
    def unreachable(self):
        return {host for host, count in self._recap("unreachable").items() if count}

    @property
    def lines(self):
        return [line for line in self.output.splitlines() if line.strip()]

    @property
    def summary(self):
        """The lines of the last summary."""
        text = self.output.rpartition("Summary] *")[2].partition("msg: |-\n")[2].partition("\n\n")[0]
        return [line.strip() for line in text.splitlines()]

    @property
    def executions(self):
        """The modules that ran on each host, from -vvv. With pipelining, each is one command that starts Python."""
        numbers = map(int, re.findall(r"^<198\.18\.0\.(\d+)> SSH: EXEC .*bin/python", self.output, re.M))
        return Counter(f"agent{n - 50}" if n > 50 else f"server{n - 10}" for n in numbers)

    def __contains__(self, text):
        return text in self.output

    def __repr__(self):
        return self.output[-6000:]


def container(host):
    return f"kubemesh-{NAME}-{host}" if NAME else f"kubemesh-{host}"


def copy_working_tree(folder):
    """Fill an existing folder with the files that git does not ignore, committed or not."""
    script = 'git ls-files -z --cached --others --exclude-standard | tar c --null -T - | tar x -C "$0"'
    subprocess.run(["bash", "-o", "pipefail", "-c", script, folder], cwd=ROOT, check=True)


def eventually(look, timeout=60):
    """Return the first true result of `look`."""
    deadline = time.monotonic() + timeout
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {timeout} s"
        time.sleep(1)
    return seen


class Lab:
    def __init__(self, scenario):
        self.scenario = Path(scenario)
        self.data = DATA
        self.scratch = Path(tempfile.mkdtemp(prefix="kubemesh-test-"))
        # Molecule's own Ansible settings stay out: a user's run has only ansible.cfg.
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "MOLECULE_"))}
        self.env["ANSIBLE_NOCOLOR"] = "1"

    def control(self, *args):
        """Run a verb of the lab, such as `wipe server2`."""
        subprocess.run([LAB, *args], check=True, env=self.env, stdin=subprocess.DEVNULL)

    def command(self, playbook, *args, variables=None, hosts=None, inventory=None):
        """`variables` go to all hosts and `hosts` maps a host to its own, both on top of the scenario's inventory."""
        extra = self.scratch / "extra.yml"
        extra.write_text(yaml.safe_dump({"all": {"vars": variables or {}, "hosts": hosts or {}}}))
        sources = [inventory or STATE / "hosts", self.scenario / "inventory.yml", extra]
        path = playbook if str(playbook).endswith(".yml") else f"playbooks/{playbook}.yml"
        return [LAB, "run", "ansible-playbook", str(path), *(f"--inventory={source}" for source in sources), *args]

    def play(self, playbook, *args, ok=True, env=None, cwd=ROOT, **layers):
        """Run a playbook inside the lab's network, and require it to succeed or, with ok=False, to fail."""
        done = subprocess.run(
            self.command(playbook, *args, **layers),
            cwd=cwd,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        print(done.stdout[-20000:])
        run = Run(done.returncode, done.stdout)
        assert (run.rc == 0) == ok, f"{playbook} exited with {run.rc}: {run.output.rpartition('fatal: ')[2][:1000]}"
        return run

    def site(self, *args, **options):
        return self.play("site.yml", *args, **options)

    def tasks(self, host, tasks, *args, ok=True):
        """Run tasks of the test's own on one host, as root."""
        path = self.scratch / "tasks.yml"
        path.write_text(yaml.safe_dump([{"hosts": host, "gather_facts": False, "become": True, "tasks": tasks}]))
        return self.play(path, *args, ok=ok)

    def module(self, host, name, *args, **options):
        """The result of one of our modules."""
        result = self.scratch / "result.json"
        keep = {"copy": {"content": "{{ result | to_json }}", "dest": str(result)}, "delegate_to": "localhost"}
        keep.update(
            become=False, check_mode=False, vars={"ansible_python_interpreter": "{{ ansible_playbook_python }}"}
        )
        self.tasks(
            host, [{f"kubemesh.cluster.{name}": options, "register": "result", "ignore_errors": True}, keep], *args
        )
        return json.loads(result.read_text())

    def inventory_with(self, **groups):
        """A copy of the lab's inventory whose groups hold these hosts, in this order."""
        text = (STATE / "hosts").read_text()
        lines = {line.split()[0]: line for line in text.splitlines() if " ansible_host=" in line}
        sections = "".join(f"[{group}]\n" + "".join(f"{lines[h]}\n" for h in hosts) for group, hosts in groups.items())
        path = self.scratch / "hosts"
        path.write_text(sections + text[text.index("[all:vars]") :])
        return path

    def host(self, name):
        return testinfra.get_host(f"podman://{container(name)}")

    def sh(self, name, script, stdin=""):
        done = subprocess.run(
            ["podman", "exec", "-i", container(name), "sh", "-ec", script],
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    @contextmanager
    def conflict_with(self, name, package):
        """The host has a package of the user's, `precious`, that conflicts with this one. It has to survive."""
        control = "Package: precious\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: the user's\n"
        build = "mkdir -p precious/DEBIAN; cat > precious/DEBIAN/control; dpkg-deb --build precious"
        self.sh(name, f"cd /tmp; {build}; dpkg --install precious.deb", f"{control}Conflicts: {package}\n")
        yield
        assert "Status: install ok installed" in self.sh(name, "dpkg --status precious")
        self.sh(name, "dpkg --purge precious")

    def serve(self, service, *args):
        """Start `registry` or `etcd` on the mirror. Its certificates are then in /run/<service> there."""
        self.sh("mirror", shlex.join(["python3", "/opt/lab/code/standin/launch.py", f"services.{service}", *args]))

    def kubectl(self, arguments, on="server1", stdin=""):
        """RKE2's kubectl on a server, so that a test does not depend on the kubeconfig under test."""
        return self.sh(on, f"{self.data}/bin/kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml {arguments}", stdin)

    def get(self, arguments, on="server1"):
        return json.loads(self.kubectl(f"get {arguments} -o json", on))

    def apply(self, *objects, on="server1"):
        self.kubectl("apply -f -", on, yaml.safe_dump_all(objects))

    def nodes(self, on="server1"):
        return {node["metadata"]["name"]: node for node in self.get("nodes", on)["items"]}

    def ready_nodes(self, on="server1"):
        ready = {"type": "Ready", "status": "True"}.items()
        nodes = self.nodes(on).items()
        return {name for name, node in nodes if any(ready <= c.items() for c in node["status"]["conditions"])}

    def cluster_id(self, on="server1"):
        return self.get("namespace kube-system", on)["metadata"]["uid"]

    def etcd_members(self, on="server1"):
        """The node names of the voting members."""
        tls = f"{self.data}/server/tls/etcd"
        pair = f"--cert {tls}/peer-server-client.crt --key {tls}/peer-server-client.key"
        listed = json.loads(
            self.sh(on, f"curl -sS --http1.1 --cacert {tls}/peer-ca.crt {pair} https://127.0.0.1:2380/members")
        )
        return sorted(member["name"].rpartition("-")[0] for member in listed if not member.get("isLearner"))

    def config(self, name):
        return yaml.safe_load(self.sh(name, "cat /etc/rancher/rke2/config.yaml"))

    def started(self, *names):
        """When each host's RKE2 process started, and when it reported ready, on the machine's one monotonic clock."""
        found = {}
        for name in names:
            unit = "rke2-server" if name.startswith("server") else "rke2-agent"
            shown = self.sh(
                name, f"systemctl show {unit} -p ExecMainStartTimestampMonotonic,ActiveEnterTimestampMonotonic"
            )
            fields = dict(line.split("=") for line in shown.splitlines())
            found[name] = (int(fields["ExecMainStartTimestampMonotonic"]), int(fields["ActiveEnterTimestampMonotonic"]))
        return found

    def boot_ids(self, *names):
        return {name: self.sh(name, "cat /proc/sys/kernel/random/boot_id") for name in names}

    def reboot(self, name):
        self.control("stop", name)
        self.control("start", name)

    def disk_state(self, *names):
        """Every file that a run could write, with its time of change."""
        folders = "/etc/rancher /etc/sysctl.d /etc/modules-load.d /usr/local /opt/rke2"
        folders += " /var/lib/kubemesh /var/cache/kubemesh /var/backups/kubemesh"
        folders += f" {self.data}/server/manifests {self.data}/agent/images"
        listing = f"find {folders} -type f -printf '%C@ %p\\n' 2>/dev/null || true"
        lines = ((name, line.partition(" ")) for name in names for line in self.sh(name, listing).splitlines())
        return {f"{name}:{path}": changed for name, (changed, __, path) in lines}


def pod(name, node=None, **spec):
    container = {"name": "main", "image": "busybox:lab", "imagePullPolicy": "Never", "command": ["sleep", "3600"]}
    if os.environ.get("LAB_RKE2") == "real":  # only the stand-in brings the lab's image
        container.update(image="busybox:1.37", imagePullPolicy="IfNotPresent")
    placed = {"nodeSelector": {"kubernetes.io/hostname": node}} if node else {}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "default", "labels": {"app": name}},
        "spec": {"containers": [container], "terminationGracePeriodSeconds": 0, **placed, **spec},
    }


def the_kubeconfig_works():
    return not subprocess.run([LAB, "run", "kubectl", "--request-timeout=5s", "get", "nodes"]).returncode
