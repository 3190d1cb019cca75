---
- name: Read the project, once its operations have ended
  kubemesh.cluster.gke_observe:
    target: "{{ __gke.target }}"
    parts: "{{ __gke.parts[__gke_parts] }}"
    machine_types: "{{ __gke.machine_types }}"
    gpu_types: "{{ __gke.gpu_types }}"
  register: __gke_observed
