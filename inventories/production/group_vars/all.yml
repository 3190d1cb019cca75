---
# Where AWX finds the files beside this inventory, from the top of the project.
rke2_files_dir: inventories/production

rke2_cluster_name: site
rke2_version: v1.35.7+rke2r1
rke2_api_vip: 203.0.113.10

rke2_config:
  profile: cis
rke2_audit_policy: files/audit-policy.yaml

rke2_environment:
  HTTP_PROXY: http://proxy.example.com:3128
  HTTPS_PROXY: http://proxy.example.com:3128
