"""Variables under our prefixes that we do not have. Ansible would accept them in silence."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from ansible.utils.display import Display

from . import _spec
from ._errors import closest

PREFIXES: tuple[str, ...] = (
    "rke2",
    "rke_",
    "rk2",
    "rek2",
    "rke3",
    "cilium",
    "cillium",
    "nvidia_gpu",
    "sunk",
    "gke",
    "flux",
)
PREFIXES += ("cluster_rke2", "group_rke2", "host_rke2")

# Names that people bring from other tools, and the variable here.
_ELSEWHERE = {
    "rke2_labels": "rke2_node_labels",
    **dict.fromkeys(("rke2_taints", "rke2_server_node_taints", "rke2_agent_node_taints"), "rke2_node_taints"),
    **dict.fromkeys(("rke2_api_ip", "rke2_kubernetes_api_server_host"), "rke2_api_address"),
    "rke2_ha_mode_kubevip": "rke2_api_vip",
    **dict.fromkeys(("rke2_airgap_mode", "rke2_install_local_tarball_path"), "rke2_artifacts_dir"),
    **dict.fromkeys(("rke2_environment_options", "rke2_systemd_env_config_file_path"), "rke2_environment"),
    "rke2_cis_profile": "the profile key of rke2_config",
    "rke2_additional_sans": "the tls-san key of rke2_config",
    "rke2_data_path": "the data-dir key of rke2_config",
    **dict.fromkeys(("rke2_custom_manifests", "rke2_manifest_config_directory"), "rke2_manifests"),
    "rke2_custom_registry_mirrors": "rke2_registries",
    **dict.fromkeys(("rke2_custom_registry_configs", "rke2_registry_config_file_path"), "rke2_registries"),
    "rke2_install_version": "rke2_version",
    "rke2_server_options": "rke2_server_config",
    "rke2_agent_options": "rke2_agent_config",
    "rke2_loadbalancer_ip_range": "cilium_l2_pools",
    **dict.fromkeys(("rke2_ingress_nginx_values", "rke2_traefik_values"), "rke2_chart_values"),
    "rke2_audit_policy_config_file_path": "rke2_audit_policy",
    "rke2_pod_security_admission_config_file_path": "rke2_admission_config",
    "cluster_rke2_config": "rke2_config",
    "group_rke2_config": "rke2_server_config or rke2_agent_config",
    "host_rke2_config": "rke2_host_config",
    **dict.fromkeys(("flux_url", "flux_repo", "flux_repo_url", "flux_repository", "flux_git_repo"), "flux_git_url"),
    "flux_git_token": "flux_git_password",
}


def problems(names: Iterable[str], prefixes: tuple[str, ...] = PREFIXES, keys: Collection[str] = ()) -> Iterator[str]:
    """A name that is far from all of ours is taken to be the user's own. `keys` are those of RKE2's config."""
    known = _spec.options()
    for name in sorted(name for name in names if name not in known and name.lower().startswith(prefixes)):
        key = name.removeprefix("rke2_").replace("_", "-")
        if name in _ELSEWHERE:
            yield f"{name} is not a variable of this collection. Use {_ELSEWHERE[name]}."
        elif match := closest(name.lower().replace("-", "_"), known, cutoff=0.88):
            yield f'{name} is not a variable of this collection. Did you mean "{match}"? If it is your own, rename it.'
        elif key in keys and key != "server":
            yield f'{name} is not a variable of this collection. Put "{key}" in rke2_config instead.'


def unknown(names: Iterable[str]) -> list[str]:
    """Those that look like ours and are not. They may be the user's own, so they only draw a warning."""
    known, prefixes = _spec.options(), ("rke2_", "cilium_", "nvidia_gpu_", "sunk_", "gke_", "flux_")
    return sorted(name for name in names if name.startswith(prefixes) and name not in known)


def warn(names: Iterable[str]) -> None:
    """One warning for each, so that Ansible prints it once however many roles find it."""
    for name in unknown(set(names)):
        Display().warning(f"{name} is not a variable of kubemesh.cluster, which ignores it.")
