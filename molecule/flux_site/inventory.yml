---
all:
  vars:
    rke2_timeout: 150
    flux_git_url: https://git.example.com/fleet.git
    flux_git_password: a-token-for-git
    # The mirror has none of Flux's images.
    flux_registry: 198.18.0.2/fluxcd
    flux_wait: false
