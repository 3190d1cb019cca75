"""A folder that looks like a GPU host's root, with scripts in place of its programs."""

import os
import shlex
import sys
from pathlib import Path

import yaml

from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu import _cuda, _services
from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu import _facts as _gpu_facts
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base.kube import _labels
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu import _mig

SPEC = Path(__file__).parents[2] / "roles/nvidia_gpu/meta/argument_specs.yml"
GTX_1080, GB10, H100, GH200, RTX_3060, GT_710 = "0x1b80", "0x2e12", "0x2330", "0x2342", "0x2487", "0x128b"
SYSTEMS = {
    "ubuntu": 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\nVERSION_CODENAME=noble',
    "debian12": 'ID=debian\nVERSION_ID="12"\nVERSION_CODENAME=bookworm',
    "debian13": 'ID=debian\nVERSION_ID="13"\nVERSION_CODENAME=trixie',
    "rocky9": 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.6"',
    "rhel10": 'ID="rhel"\nID_LIKE="centos fedora"\nVERSION_ID="10.1"',
    "suse": 'ID="sles"\nID_LIKE="suse"\nVERSION_ID="15.6"',
}
KERNEL = "6.8.0-90-generic"
CONTAINERD = "var/lib/rancher/rke2/agent/etc/containerd"

_SMI = """
import sys
rows, listing, xml = {rows!r}, {listing!r}, {xml!r}
if sys.argv[1:] == ["-L"]:
    print(listing)
elif sys.argv[1:] == ["-q", "-x"]:
    print(xml)
else:
    fields = sys.argv[1].partition("=")[2].split(",")
    for field in fields:
        if not rows or field not in rows[0]:
            print('Field "%s" is not a valid field to query.' % field)
            sys.exit(2)
    for row in rows:
        print(", ".join(row[field].replace(" MiB", "") for field in fields))
"""


def settings(reboot=False, **overrides):
    options = yaml.safe_load(SPEC.read_text())["argument_specs"]["variables"]["options"]
    defaults = {name: option["default"] for name, option in options.items()}
    taints = _labels.taints(overrides.pop("taints", []))
    changed = {f"nvidia_gpu_{name}": value for name, value in overrides.items()}
    assert changed.keys() <= defaults.keys()
    values = {**defaults, **changed, "rke2_node_taints": taints, "rke2_allow_reboot": reboot}
    return {**values, "nvidia_gpu_mig_layout": _mig.parse(values["nvidia_gpu_mig_layout"])}


def row(bus="00000000:01:00.0", name="NVIDIA GeForce GTX 1080", memory="8192 MiB", mig="[N/A]", uuid="GPU-1"):
    return {
        "pci.bus_id": bus,
        "name": name,
        "uuid": uuid,
        "memory.total": memory,
        "compute_cap": "6.1",
        "driver_version": "580.173.02",
        "mig.mode.current": mig,
    }


class Host:
    def __init__(self, root, monkeypatch, system="ubuntu", machine="x86_64", kernel=KERNEL):
        self.root, self.kernel = root, kernel
        monkeypatch.setattr(_gpu_facts, "ROOT", root)
        monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", "host", kernel, "#1", machine)))
        self.write("etc/os-release", SYSTEMS[system])
        self.cuda, self.services = "", {"stopped": [], "installed": [_services.PERSISTENCE], "mig_unit": ""}
        monkeypatch.setattr(_cuda, "problem", lambda: self.cuda)
        monkeypatch.setattr(_services, "observe", lambda: self.services)

    def write(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def script(self, name, body):
        self.write(f"usr/bin/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)

    def says(self, name, text, rc=0):
        self.script(name, f"printf %s {shlex.quote(text)}; exit {rc}")

    def card(self, device, address="0000:01:00.0", driver=None, pci_class="0x030000", vendor="0x10de"):
        for name, value in (("vendor", vendor), ("device", device), ("class", pci_class)):
            file = self.write(f"sys/bus/pci/devices/{address}/{name}", value + "\n")
        if driver:
            (file.parent / "driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
        return self

    def module(self, name="nvidia.ko.zst"):
        self.write(f"lib/modules/{self.kernel}/modules.dep", f"kernel/fs/xfs/xfs.ko:\nupdates/dkms/{name}:\n")

    def loaded(self, version="580.173.02", flavour="proprietary"):
        kind = "Open Kernel Module for x86_64" if flavour == "open" else "x86_64 Kernel Module"
        self.write("proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX {kind}  {version}  Release Build\n")
        self.module()

    def smi(self, rows=(), listing="", xml=""):
        program = _SMI.format(rows=list(rows), listing=listing, xml=xml)
        self.write("usr/bin/nvidia-smi", f"#!{sys.executable} -IS\n{program}").chmod(0o755)

    def working(self, *rows, listing=""):
        self.loaded()
        self.smi(rows or [row()], listing)
        return self

    def toolkit(self, version="1.20.0", handler=True):
        self.says("nvidia-ctk", f"NVIDIA Container Toolkit CLI version {version}\ncommit: 0\n")
        self.says("nvidia-container-runtime", "")
        table = "[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.%s]\n"
        self.write(f"{CONTAINERD}/config.toml", table % "runc" + table % ("'nvidia'" if handler else "'nvidia-cdi'"))
        return self

    def debs(self, *lines):
        self.says("dpkg-query", "".join(f"{line} \n" for line in lines))
        return self

    def secure_boot(self, enabled=True):
        file = self.write("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c")
        file.write_bytes(bytes([6, 0, 0, 0, enabled]))
        return self
