"""Fabric Manager, the persistence daemon, MIG layouts, and a kernel whose headers are gone."""

import pytest
from gpu_hosts import GTX_1080, H100, Host, row, settings

from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu import _services
from ansible_collections.kubemesh.cluster.plugins.module_utils._gpu._host import observe
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._errors import InvalidValue
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu import _mig
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gpu._host import host_problem, plan_host


@pytest.fixture
def make(tmp_path, monkeypatch):
    return lambda system="ubuntu", **more: Host(tmp_path, monkeypatch, system, **more)


def plan(running=False, **overrides):
    return plan_host(settings(**overrides), observe(True), running=running)


def names(planned):
    return [name for batch in planned.batches for name in batch]


def hgx(host):
    return host.card(H100).card("0x22a3", "0000:05:00.0", pci_class="0x068000")


@pytest.mark.parametrize(
    ("system", "package"),
    [
        ("ubuntu", "nvidia-fabricmanager-595=595.*"),
        ("debian13", "nvidia-fabricmanager=595.*"),
        ("rocky9", "nvidia-fabricmanager-595.*"),
    ],
)
def test_a_blank_nvswitch_host_gets_fabric_manager_of_its_branch(make, system, package):
    hgx(make(system))
    assert package in names(plan())
    assert plan().services == [_services.PERSISTENCE, _services.FABRIC]


def test_under_a_working_driver_it_comes_at_that_exact_version(make):
    hgx(make("debian13")).working().toolkit()
    assert names(plan()) == ["nvidia-fabricmanager=580.173.02-*"]


def test_nvlink_5_is_found_by_its_bridge_and_gets_the_subnet_manager(make):
    make("debian13").card(H100).write("sys/class/infiniband/mlx5_0/device/vpd", "xSW_MNGx")
    assert "nvlsm" in names(plan())


def test_a_driver_that_is_not_ours_draws_a_note(make):
    hgx(make()).working().toolkit()
    assert "Install nvidia-fabricmanager" in plan(install_driver=False).notes[0]


def test_a_stopped_daemon_is_started_with_no_restart(make):
    make().card(GTX_1080).working().toolkit().services["stopped"] = [_services.PERSISTENCE, _services.FABRIC]
    planned = plan(running=True)
    assert (planned.tasks, planned.services, planned.restart) == (["services"], [_services.PERSISTENCE], "")


def test_cards_that_are_listed_and_cannot_start_cuda_are_a_problem(make):
    make().card(H100).working().toolkit().cuda = "CUDA does not start"
    assert host_problem(settings(), observe(True)) == "CUDA does not start"


def test_a_kernel_whose_headers_are_gone_is_replaced_only_if_a_reboot_is_allowed(make):
    host = make("debian13", kernel="6.12.38+deb13-amd64").card(H100).debs("linux-image-amd64 ii")
    host.says("apt-cache", "linux-headers-6.12.107+deb13-amd64\nlinux-headers-amd64\n")
    assert "Update the host and reboot it, or pass -e rke2_allow_reboot=true" in plan().refusals[0]
    planned = plan(reboot=True)
    assert planned.batches[0][:2] == ["linux-image-amd64", "linux-headers-amd64"]
    assert (planned.reboot, planned.load) == ("its kernel is replaced", False)


def test_so_is_one_whose_signed_module_is_older_than_ubuntus_driver(make):
    host = make(kernel="6.8.0-45-generic").card(H100).secure_boot().debs("linux-image-generic ii")
    host.says("apt-cache", "linux-image-generic\n  Depends: linux-image-6.8.0-45-generic\n")
    assert plan().refusals == []
    host.says("apt-cache", "linux-image-generic\n  Depends: linux-image-6.8.0-90-generic\n")
    assert "needs a signed build for the running kernel" in plan().refusals[0]
    assert not [name for name in plan(reboot=True).batches[0] if "6.8.0-45" in name]


def test_a_layout_restarts_a_running_node_and_puts_the_larger_profiles_first(make):
    make().card(H100).working(row(mig="Disabled")).toolkit()
    planned = plan(running=True, mig_strategy="mixed", mig_layout="1g.10gb, 3g.40gb")
    assert planned.restart == "its MIG devices change"
    assert "nvidia-smi mig -i 0000:01:00.0 -cgi 3g.40gb,1g.10gb -C" in planned.mig_unit


@pytest.mark.parametrize(
    ("mig", "overrides", "said"),
    [
        ("[N/A]", {"mig_layout": ["1g.10gb"], "mig_strategy": "mixed"}, "has no MIG"),
        ("Disabled", {"mig_layout": {3: ["1g.10gb"]}, "mig_strategy": "mixed"}, "names the GPU 3"),
        ("Disabled", {"mig_layout": ["1g.10gb"]}, 'nvidia_gpu_mig_strategy is "none"'),
    ],
)
def test_a_layout_that_cannot_work_is_refused(make, mig, overrides, said):
    make().card(H100).working(row(mig=mig)).toolkit()
    assert said in plan(**overrides).refusals[0]


@pytest.mark.parametrize("written", [["1g.10gb; reboot"], {"first": ["1g.10gb"]}, [19]])
def test_only_profiles_reach_the_unit(written):
    with pytest.raises(InvalidValue):
        _mig.parse(written)
