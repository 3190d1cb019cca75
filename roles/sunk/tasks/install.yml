---
- name: No job runs where the change would kill it
  kubemesh.cluster.sunk_apply:
    stage: drain
  when: "'drain' in __sunk_planned.stages"

- name: Namespaces and node groups are set
  kubemesh.cluster.sunk_apply:
    stage: begin
  when: "'begin' in __sunk_planned.stages"

- name: Storage and cert-manager are ready
  kubemesh.cluster.sunk_apply:
    stage: dependencies
  when: "'dependencies' in __sunk_planned.stages"

# Before the first job, whose prolog evicts every other pod from its node.
- name: What Slurm depends on tolerates the lock taint
  kubemesh.cluster.sunk_apply:
    stage: lock
  register: __sunk_lock
  when: "'lock' in __sunk_planned.stages"

- name: MOCO is ready
  kubemesh.cluster.sunk_apply:
    stage: moco
  when: "'moco' in __sunk_planned.stages"

- name: The database, /home and the directory are ready
  kubemesh.cluster.sunk_apply:
    stage: services
  when: "'services' in __sunk_planned.stages"

- name: The operator is ready
  kubemesh.cluster.sunk_apply:
    stage: operator
  when: "'operator' in __sunk_planned.stages"

- name: Slurm's chart is installed
  kubemesh.cluster.sunk_apply:
    stage: slurm
  when: "'slurm' in __sunk_planned.stages"
