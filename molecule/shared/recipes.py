"""The blocks of docs/recipes/, laid out in a user's folder as the pages say."""

import re
import subprocess

import yaml
from lab_driver import ROOT

PAGES = ROOT / "docs/recipes"
NAMES = sorted(page.stem for page in PAGES.glob("*.md") if page.stem != "README")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PAGES / f"{page}.md").read_text(), re.S | re.M)


def files(page):
    """Each YAML block, with the path that its first line names."""
    return [(re.match(r"# (\S+)\n", text)[1], text) for text in blocks(page, "yaml")]


def merged(earlier, later):
    if isinstance(earlier, dict):
        return earlier | {key: merged(earlier.get(key), value) for key, value in later.items()}
    return earlier + [item for item in later if item not in earlier] if isinstance(earlier, list) else later


def certificate(stem, *options):
    """Writes <stem>.crt and <stem>.key."""
    new = ["openssl", "req", "-x509", "-newkey=rsa:2048", "-nodes", f"-subj=/CN={stem.name}", *options]
    subprocess.run([*new, f"-out={stem}.crt", f"-keyout={stem}.key"], check=True, capture_output=True)


class Folder:
    """A clone with an inventory. `swaps` puts other addresses and names in the place of the pages'."""

    def __init__(self, path, hosts, swaps=None):
        self.path, self.swaps = path, swaps or {}
        for name in ("files", "group_vars", "host_vars"):
            (path / name).mkdir(parents=True)
        for name in ("ansible.cfg", "collections", "playbooks", "site.yml"):
            (path / name).symlink_to(ROOT / name)
        (path / "hosts").write_text(hosts)
        certificate(path / "files/oidc-ca")
        vault = {"rke2_token": "MARKER-token", "s3_access_key": "lab-access-key", "s3_secret_key": "MARKER-s3"}
        self.set({f"vault_{name}": value for name, value in vault.items()})

    def swapped(self, text):
        for old, new in self.swaps.items():
            text = text.replace(old, new)
        return text

    def set(self, variables, name="group_vars/all.yml"):
        file = self.path / name
        file.write_text(yaml.safe_dump(merged(yaml.safe_load(file.read_text()) if file.exists() else {}, variables)))

    def add(self, *found):
        for name, text in found:
            if name.startswith("group_vars/"):
                self.set(yaml.safe_load(self.swapped(text)), name)
            else:
                (self.path / name).write_text(self.swapped(text))
