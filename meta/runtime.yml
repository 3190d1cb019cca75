---
requires_ansible: ">=2.18.0"

# long_step shows that a module is still at work, catches a lost server, and has a failure printed once.
plugin_routing:
  modules:
    cilium_l2_api:
      action_plugin: kubemesh.cluster.long_step
    cilium_l2_objects:
      action_plugin: kubemesh.cluster.long_step
    cilium_status:
      action_plugin: kubemesh.cluster.long_step
    drift_report:
      redirect: kubemesh.cluster.rke2_report
    gke_kubeconfig:
      action_plugin: kubemesh.cluster.long_step
    gke_observe:
      action_plugin: kubemesh.cluster.long_step
    gke_step:
      action_plugin: kubemesh.cluster.long_step
    nvidia_gpu_host:
      action_plugin: kubemesh.cluster.long_step
    nvidia_gpu_runtime_class:
      action_plugin: kubemesh.cluster.long_step
    rke2_api_vip:
      action_plugin: kubemesh.cluster.long_step
    rke2_api_vip_image:
      action_plugin: kubemesh.cluster.long_step
    rke2_diagnose:
      action_plugin: kubemesh.cluster.long_step
    rke2_download:
      action_plugin: kubemesh.cluster.long_step
    rke2_encryption:
      action_plugin: kubemesh.cluster.long_step
    rke2_etcd:
      action_plugin: kubemesh.cluster.long_step
    rke2_firewall:
      action_plugin: kubemesh.cluster.long_step
    rke2_helm_charts:
      action_plugin: kubemesh.cluster.long_step
    rke2_install:
      action_plugin: kubemesh.cluster.long_step
    rke2_kernel_modules:
      redirect: kubemesh.cluster.rke2_prepare
    rke2_lease:
      action_plugin: kubemesh.cluster.long_step
    rke2_lock:
      action_plugin: kubemesh.cluster.long_step
    rke2_maintenance_nodes:
      action_plugin: kubemesh.cluster.long_step
    rke2_manifests_info:
      action_plugin: kubemesh.cluster.long_step
    rke2_node:
      action_plugin: kubemesh.cluster.long_step
    rke2_node_metadata:
      action_plugin: kubemesh.cluster.long_step
    rke2_node_removal:
      action_plugin: kubemesh.cluster.long_step
    rke2_packages:
      action_plugin: kubemesh.cluster.long_step
    rke2_patch:
      action_plugin: kubemesh.cluster.long_step
    rke2_prepare:
      action_plugin: kubemesh.cluster.long_step
    rke2_reach:
      action_plugin: kubemesh.cluster.long_step
    rke2_restore:
      action_plugin: kubemesh.cluster.long_step
    rke2_restore_info:
      action_plugin: kubemesh.cluster.long_step
    rke2_rotation:
      action_plugin: kubemesh.cluster.long_step
    rke2_safety_snapshot:
      action_plugin: kubemesh.cluster.long_step
    rke2_service:
      action_plugin: kubemesh.cluster.long_step
    rke2_settings:
      redirect: kubemesh.cluster.rke2_validate
    rke2_show_plan:
      redirect: kubemesh.cluster.show_plan
    rke2_snapshot:
      action_plugin: kubemesh.cluster.long_step
    rke2_token:
      action_plugin: kubemesh.cluster.long_step
    rke2_uninstall:
      action_plugin: kubemesh.cluster.long_step
    rke2_verify:
      action_plugin: kubemesh.cluster.long_step
    slurm_drain:
      action_plugin: kubemesh.cluster.long_step
    slurm_health:
      action_plugin: kubemesh.cluster.long_step
    slurm_lock:
      action_plugin: kubemesh.cluster.long_step
    slurm_nfs_host:
      action_plugin: kubemesh.cluster.long_step
    slurm_verify:
      action_plugin: kubemesh.cluster.long_step
    sunk_show_plan:
      redirect: kubemesh.cluster.show_plan
  action:
    drift_report:
      redirect: kubemesh.cluster.rke2_report
    rke2_settings:
      redirect: kubemesh.cluster.rke2_validate
    rke2_show_plan:
      redirect: kubemesh.cluster.show_plan
    sunk_show_plan:
      redirect: kubemesh.cluster.show_plan
