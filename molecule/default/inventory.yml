---
all:
  vars:
    rke2_timeout: 120
    rke2_token: MARKER-server-token
    rke2_registries:
      mirrors:
        registry.arpa:
          endpoint: [https://registry.arpa:5000]
      configs:
        registry.arpa:5000:
          auth:
            username: puller
            password: !unsafe "MARKER-{{ pass }}: #word"
          tls:
            ca_file: "{{ inventory_dir.rpartition('/.lab')[0] }}/molecule/default/registry-ca.crt"
  hosts:
    agent2:
      rke2_node_labels:
        rack: r7
        node-role.kubernetes.io/worker: "true"
