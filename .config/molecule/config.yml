---
# What every scenario shares. A scenario adds its lab's size, its variables (inventory.yml) and its tests.
# A prerun or a dependency step would leave a frozen copy of the collection that shadows edits.
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
    connection:
      pipelining: true
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/${LAB_NAME}/hosts
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
    side_effect: ../shared/untouched.yml
verifier:
  name: testinfra
  options:
    v: true
    exitfirst: true
    durations: "0"
scenario:
  # Without the first destroy, Molecule skips create after a run that was interrupted.
  test_sequence: [destroy, create, prepare, check, side_effect, converge, idempotence, verify, destroy]
