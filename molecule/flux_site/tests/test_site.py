"""site.yml runs the role, on the cluster that it has just made."""

import base64

import flux_mirror
from lab_driver import STATE, eventually


def test_check_mode_on_a_blank_host_announces_flux(lab):
    run = lab.site("--check")
    assert "would be applied once the cluster can be reached" in run
    assert run.summary[:2] == [f"{part}: Would change, as the plan above says." for part in ("Nodes", "Flux")]


def test_site_installs_flux_and_the_restricted_standard_admits_its_pods(lab):
    assert "a-token-for-git" not in lab.site("-vvv", "--diff")
    assert lab.get("kustomization flux-system -n flux-system")["spec"]["path"] == "./clusters/kubemesh"
    data = lab.get("secret flux-git -n flux-system")["data"]
    assert base64.b64decode(data["password"]) == b"a-token-for-git"

    lab.kubectl("label namespace flux-system pod-security.kubernetes.io/enforce=restricted")
    lab.kubectl("delete pods --all -n flux-system --force")
    assert eventually(lambda: len(lab.get("pods -n flux-system")["items"]) == 4)


def test_a_second_run_changes_nothing_and_waiting_names_why_a_controller_is_down(lab):
    eventually(lambda: lab.kubectl("get pods -n flux-system").count("Image") == 4, 120)
    run = lab.site("-eflux_wait=true", "-eflux_timeout=1", ok=False)
    assert not run.changed
    assert "198.18.0.2/fluxcd/source-controller" in run
    assert (run.output.count("Flux is not ready"), run.failed) == (1, {"server1"})
    assert "Nodes: Nothing to change." in run.summary
    assert run.summary[-2] == "Flux: FAILED, with the error above."
    assert run.summary[-1].startswith("The run failed. There are problems with Flux.")


def test_download_puts_flux_and_its_images_into_the_air_gap_folder(lab):
    archive, folder = flux_mirror.fill(STATE / "mirror/flux"), lab.scratch / "air-gap"
    variables = {"rke2_artifacts_dir": str(folder), "flux_download_url": "http://198.18.0.2/flux"}
    assert lab.play("download", variables=variables).changed
    assert (folder / "flux" / archive.parent.name / archive.name).read_bytes() == archive.read_bytes()
    assert (folder / "images.txt").read_text().count("198.18.0.2/fluxcd/") == 4
    assert not lab.play("download", variables=variables).changed
