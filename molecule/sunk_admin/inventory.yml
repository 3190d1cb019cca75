---
all:
  vars:
    rke2_timeout: 240
    cilium_l2_pools: [198.18.0.200-198.18.0.209]
    sunk_timeout: 400
    sunk_monitoring: false
    sunk_login_address: 198.18.0.205
    sunk_node_groups:
      - {name: cpu, nodes: [agent1]}
      - {name: gpu, nodes: [agent2]}
    sunk_mounts:
      - {path: /data, host_path: /srv/data}
    sunk_partitions:
      - {name: short, max_time: "1:00:00", default: true}
      - {name: reserved, groups: [cpu], accounts: [physics]}
    sunk_qos:
      - {name: low, priority: 1, when_preempted: cancel}
      - {name: urgent, priority: 100, preempt: [low], max_time: "0:30:00"}
    sunk_accounts:
      - {name: science, fair_share: 60}
      - {name: physics, parent: science, fair_share: 2}
      - {name: prod, fair_share: 40, max_jobs: 50}
    sunk_users:
      - name: ada
        ssh_keys: ["{{ ansible_ssh_private_key_file }}.pub"]
        account: physics
        qos: [normal, urgent]
        admin: true
        sudo: true
        groups: [{name: ml, gid: 5000}]
      - name: bob
        ssh_keys: ["{{ ansible_ssh_private_key_file }}.pub"]
        account: prod
        qos: [low]
        max_gpus: 1
        shell: /bin/dash
    sunk_slurm_conf:
      MaxArraySize: 2000
    sunk_prolog: |
      #!/bin/sh
      echo "prolog for $SLURM_JOB_USER; it's \"text\"" >"/tmp/prolog-$SLURM_JOB_ID"
    sunk_startup_scripts:
      login: |
        #!/bin/sh
        ln -s /usr/lib/lab/bin/sudo /usr/bin/sudo
  children:
    slurm_nodes:
      hosts:
        agent1:
        agent2:
