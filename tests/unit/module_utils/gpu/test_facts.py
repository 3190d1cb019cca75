import json
import time

import pytest
from gpu_hosts import GB10, GTX_1080, H100, Host, row

from ansible_collections.kubemesh.cluster.plugins.modules import node_gpu_facts

# capture: device id, address, name, architecture, compute capability, MiB, driver, MIG mode, MIG profiles
RTX_2080 = ("0x1e81", "0000:0c:00.0", "NVIDIA GeForce RTX 2080 SUPER", "Turing", "7.5", 8192)
HOPPER = ("0x2330", "0000:00:09.0", "NVIDIA H100 80GB HBM3", "Hopper", "9.0", 81559, "590.48.01")
CAPTURES = {
    "geforce-rtx-2080-super_595.71.05": (*RTX_2080, "595.71.05", None, []),
    "geforce-rtx-2080-super_610.57.04": (*RTX_2080, "610.57.04", None, []),
    "h100-80gb-hbm3_590.48.01": (*HOPPER, "disabled", []),
    "h100-mig_590.48.01": (*HOPPER, "enabled", ["3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"]),
    "a100-sxm4-v12.xml": (
        *("0x20b2", "0000:01:00.0", "NVIDIA A100-SXM4-80GB", "Ampere", None, 81920, "535.54.03"),
        *("enabled", [None] * 4),
    ),
    "a10g.xml": ("0x2237", "0000:00:1e.0", "NVIDIA A10G", "Ampere", None, 23028, "515.105.01", None, []),
    "gtx-1070-ti.xml": ("0x1b82", "0000:01:00.0", "GeForce GTX 1070 Ti", "Pascal", None, 4096, None, None, []),
    "gtx-1660-ti.xml": ("0x2184", "0000:43:00.0", "Graphics Device", "Turing", None, 5912, "418.43", None, []),
    "quadro-p2000-v12.xml": ("0x1c30", "0000:17:00.0", "Quadro P2000", "Pascal", None, 5120, "525.125.06", None, []),
    "rtx-3060-v12.xml": (
        *("0x2487", "0000:2d:00.0", "NVIDIA GeForce RTX 3060", "Ampere", None, 12288, "570.124.04"),
        *(None, []),
    ),
    "rtx-3080-v13.xml": (
        *("0x2216", "0000:0c:00.0", "NVIDIA GeForce RTX 3080", "Ampere", None, 10240, "595.58.03"),
        *(None, []),
    ),
    "rtx-4000-sff-ada-v13.xml": (
        *("0x27b0", "0000:06:00.0", "NVIDIA RTX 4000 SFF Ada Generation", "Ada Lovelace", None, 20475, "595.84"),
        *(None, []),
    ),
}


@pytest.fixture
def host(tmp_path, monkeypatch):
    return Host(tmp_path, monkeypatch)


@pytest.fixture
def gather(run_module):
    def run(**args):
        result = run_module(node_gpu_facts, args, check_mode=True)
        assert not result["changed"]
        return result["ansible_facts"]["node_gpu"]

    return run


@pytest.fixture
def snippets(upstream):
    return json.loads((upstream / "nvidia-smi/observed-snippets.json").read_text())


def test_no_capture_is_left_out(upstream):
    assert {path.name for path in (upstream / "nvidia-smi").iterdir()} == {*CAPTURES, "observed-snippets.json"}


@pytest.mark.parametrize("capture", CAPTURES)
def test_capture_gives_the_right_facts(upstream, host, gather, capture):
    device, address, name, architecture, capability, memory, driver, mig_mode, profiles = CAPTURES[capture]
    source = upstream / "nvidia-smi" / capture
    host.card(device, address)
    assert gather()["gpus"][0]["architecture"] == architecture, "the device id alone must tell"

    (host.root / "sys/bus/pci/devices" / address / "driver").symlink_to("nvidia")
    if source.is_dir():
        fields = (source / "query-gpu.fields.txt").read_text().split()
        cells = (source / "query-gpu.csv").read_text().splitlines()[1].split(", ")
        host.smi([dict(zip(fields, cells))], (source / "list.txt").read_text())
    else:
        host.smi(xml=source.read_text())
    facts = gather()

    assert (facts["state"], facts["count"], facts["driver_version"]) == ("ready", 1, driver)
    (gpu,) = facts["gpus"]
    assert gpu.pop("uuid").startswith("GPU-00000000-")
    assert [mig["profile"] for mig in gpu.pop("mig_devices")] == profiles
    assert gpu == {
        "name": name,
        "pci_address": address,
        "pci_device_id": device,
        "kernel_driver": "nvidia",
        "architecture": architecture,
        "compute_capability": capability,
        "memory_mib": memory,
        "mig_mode": mig_mode,
    }


def test_a_gb10_has_null_memory_and_its_bridges_are_not_gpus(host, gather, snippets):
    """Fault 30."""
    gb10 = snippets["gb10"]
    cells = {"uuid": "GPU-1", "mig.mode.current": "[N/A]"}
    for report in gb10["csv_noheader"]:
        cells.update(zip(report["fields"].split(","), report["row"].split(", ")))
    bridge = gb10["non_gpu_nvidia_device_on_same_host"]
    host.card(bridge["device"], bridge["address"], pci_class=bridge["class_prefix"] + "00")
    host.card(gb10["sysfs"]["device"], gb10["sysfs"]["address"], "nvidia", gb10["sysfs"]["class"])
    host.loaded("580.126.09", "open")
    host.smi([cells])

    facts = gather()

    assert (facts["state"], facts["count"], facts["module_flavour"]) == ("ready", 1, "open")
    gpu = facts["gpus"][0]
    assert (gpu["name"], gpu["architecture"], gpu["compute_capability"]) == ("NVIDIA GB10", "Blackwell", "12.1")
    assert gpu["memory_mib"] is None


@pytest.mark.parametrize(
    ("case", "state", "said"),
    [
        ("version_mismatch", "reboot_needed", "NVML library version: 550.144"),
        ("gpu_lost", "broken", "GPU is lost"),
        ("handle_unknown_error", "broken", "Unknown Error"),
    ],
)
def test_reported_failure_gives_a_state(host, gather, snippets, case, state, said):
    failure = next(failure for failure in snippets["failures"] if failure["case"] == case)
    host.card(GTX_1080).loaded("550.120")
    host.says("nvidia-smi", failure["text"], failure["rc"] or 6)

    facts = gather()

    assert (facts["state"], facts["count"], facts["driver_version"]) == (state, 1, "550.120")
    assert said in facts["reason"]


def test_host_without_a_gpu(host, gather):
    host.card("0x10f0", "0000:01:00.1", pci_class="0x040300")
    host.card("0x22a3", "0000:05:00.0", pci_class="0x068000")
    host.card("0x0534", "0000:0a:00.0", vendor="0x102b")
    facts = gather()
    assert (facts["state"], facts["count"], facts["gpus"], facts["driver_version"]) == ("none", 0, [], None)


def test_gpus_are_in_pci_order_whatever_nvidia_smi_says(host, gather):
    host.card(H100, "10000:01:00.0", pci_class="0x030200").card(GTX_1080, "2000:0a:00.0")
    host.working(row("00010000:01:00.0", "second, with a comma"), row("00002000:0A:00.0", "first"))
    assert [gpu["name"] for gpu in gather()["gpus"]] == ["first", "second, with a comma"]


def test_versions_stay_strings(host, gather):
    host.card(GTX_1080).working({**row(), "driver_version": "595.80"}).toolkit("1.20.0")
    facts = gather()
    assert (facts["driver_version"], facts["toolkit_version"]) == ("595.80", "1.20.0")
    assert facts["module_flavour"] == "proprietary"


def test_hanging_nvidia_smi_is_given_up_in_time(host, gather):
    host.card(GTX_1080).loaded()
    host.script("nvidia-smi", "trap '' TERM; sleep 60 & sleep 60")
    started = time.monotonic()
    facts = gather(timeout=0.3)
    assert time.monotonic() - started < 5
    assert (facts["state"], facts["reason"]) == ("broken", "nvidia-smi did not answer within 0.3 seconds")


@pytest.mark.parametrize(
    "body",
    [
        r"printf '\377\376,,,,,,,'",
        "kill -SEGV $$",
        "exit 0",
        "[ $1 = -q ] && echo '<nvidia_smi_log><gpu></nvidia_smi_log>' || echo 'x is not a valid field'",
    ],
)
def test_nonsense_from_nvidia_smi_is_broken(host, gather, body):
    host.card(GTX_1080).loaded()
    host.script("nvidia-smi", body)
    assert gather()["state"] == "broken"


def test_one_lost_gpu_keeps_the_details_of_the_other(host, gather):
    host.card(GTX_1080).card(GTX_1080, "0000:02:00.0").loaded()
    host.says("nvidia-smi", "00000000:01:00.0, GPU-1, 580.1, 8192, 6.1, [N/A], Good\nGPU is lost.\n", 15)
    facts = gather()
    assert (facts["state"], facts["reason"]) == ("broken", "nvidia-smi exited with 15: GPU is lost.")
    assert [gpu["name"] for gpu in facts["gpus"]] == ["Good", None]


def test_gpu_that_the_driver_skips_is_broken_unless_it_is_passed_through(host, gather):
    host.card(GTX_1080).card(GB10, "0000:02:00.0").working()
    assert "0000:02:00.0" in gather()["reason"]
    host.card(GB10, "0000:02:00.0", "vfio-pci")
    assert (gather()["state"], gather()["count"]) == ("ready", 2)


def test_states_on_the_way_to_a_loaded_module_never_run_nvidia_smi(host, gather):
    host.card(GTX_1080, driver="nouveau")
    assert gather()["state"] == "no_driver"
    host.script("nvidia-smi", f"touch {host.root}/ran")
    assert (gather()["state"], host.kernel in gather()["reason"]) == ("broken", True)
    host.module("nvidia-current.ko.xz")
    assert (gather()["state"], "nouveau" in gather()["reason"]) == ("reboot_needed", True)
    (host.root / "sys/bus/pci/devices/0000:01:00.0/driver").unlink()
    host.secure_boot(False)
    assert gather()["state"] == "reboot_needed"
    host.secure_boot()
    assert (gather()["state"], "Secure Boot" in gather()["reason"]) == ("broken", True)
    assert not (host.root / "ran").exists()


def test_loaded_module_without_nvidia_smi_is_broken(host, gather):
    host.card(GTX_1080).loaded()
    assert gather()["reason"] == "the driver's module is loaded, but nvidia-smi is not installed"


def test_timeout_must_be_positive(run_module):
    assert "above 0" in run_module(node_gpu_facts, {"timeout": 0})["msg"]


def test_nvidias_tools_are_also_found_on_path(host, gather, monkeypatch):
    host.card(GTX_1080).working().toolkit()
    (host.root / "opt").mkdir()
    (host.root / "usr/bin").rename(host.root / "opt/bin")
    assert gather()["state"] == "broken"
    monkeypatch.setenv("PATH", "/opt/bin", prepend=":")
    assert (gather()["state"], gather()["toolkit_version"]) == ("ready", "1.20.0")
