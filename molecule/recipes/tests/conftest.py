import subprocess
import sys
from pathlib import Path

import pytest
import recipes
import yaml
from lab_driver import LAB, STATE, Run
from labcli.layout import CACHE, CHARTS_URL, MIRROR_ADDRESS

SCENARIO = Path(__file__).parents[1]
ISSUER = f"https://{MIRROR_ADDRESS}:8443"
SWAPS = {
    "https://login.example.com": ISSUER,
    "https://charts.longhorn.io": CHARTS_URL,
    "s3.example.com": f"{MIRROR_ADDRESS}:9000\n  etcd-s3-insecure: true",
    "bucket: backups": "bucket: snapshots",
    "~/.kube/kubemesh.yaml": str(STATE / "kubeconfig"),
    "198.51.100.": "198.18.2.",
    "203.0.113.": "198.18.0.",
}
# The daemon gets a network of its own, so that it cannot cut the host off. The kernel has no bonds to bring up.
NETWORK_MANAGER = """
cat > /etc/systemd/system/lab-nm.service <<END
[Service]
Type=dbus
BusName=org.freedesktop.NetworkManager
ExecStart=/usr/sbin/NetworkManager --no-daemon
PrivateNetwork=yes
[Install]
WantedBy=multi-user.target
END
mkdir -p /etc/NetworkManager/system-connections /var/lib/NetworkManager
printf '[main]\\ndns=none\\nhostname-mode=none\\n' > /etc/NetworkManager/NetworkManager.conf
printf '#!/bin/sh\\n[ "$1 $2" = "con up" ] || exec /usr/bin/nmcli "$@"\\n' > /usr/local/bin/nmcli
chmod +x /usr/local/bin/nmcli
systemctl reload dbus
systemctl enable --now lab-nm
"""


class User(recipes.Folder):
    """Types commands in their folder, which is also their home, inside the lab's network."""

    def __init__(self, lab):
        super().__init__(lab.scratch / "user", (STATE / "hosts").read_text(), dict(SWAPS))
        self.env = lab.env | {"PATH": f"{lab.env['PATH']}:{SCENARIO / 'bin'}"}
        self.set(yaml.safe_load((SCENARIO / "inventory.yml").read_text())["all"]["vars"])

    def run(self, script, ok=True):
        """With ok=None, it may succeed or fail."""
        argv = [
            LAB,
            "run",
            "env",
            f"HOME={self.path}",
            f"KUBECACHEDIR={self.path}/.kube/cache",
            "sh",
            "-ec",
            self.swapped(script),
        ]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(argv, cwd=self.path, env=self.env, text=True, timeout=900, **streams)
        print(script, done.stdout[-20000:])
        assert ok in (None, done.returncode == 0), f"{script} exited with {done.returncode}: {done.stdout[-3000:]}"
        assert "MARKER" not in done.stdout
        return Run(done.returncode, done.stdout)


@pytest.fixture(scope="module")
def user(lab):
    return User(lab)


@pytest.fixture(scope="module")
def issuer(lab, user):
    """The file with the claims of whoever signs in next."""
    ca = user.path / "files/oidc-ca"
    names = f"-addext=subjectAltName=IP:{MIRROR_ADDRESS}"
    recipes.certificate(lab.scratch / "issuer", f"-CA={ca}.crt", f"-CAkey={ca}.key", names)
    with subprocess.Popen([LAB, "run", sys.executable, SCENARIO / "issuer.py", ISSUER, lab.scratch]) as process:
        yield lab.scratch / "person.json"
        process.terminate()


@pytest.fixture
def network_manager(lab):
    """Debian's own, which prepare.yml has fetched, runs on both hosts."""
    wanted = ("*/nmcli", "*/sbin/NetworkManager", "./usr/lib/*-linux-gnu", "*/org.freedesktop.NetworkManager.conf")
    for host in ("server1", "agent1"):
        with (CACHE / "network-manager.tar").open() as archive:
            unpack = ["tar", "--extract", "--directory=/", "--skip-old-files", "--wildcards", *wanted]
            subprocess.run([LAB, "exec", host, *unpack], stdin=archive, check=True)
        lab.sh(host, NETWORK_MANAGER)
