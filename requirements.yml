---
# The `ansible` package has these. With ansible-core alone: ansible-galaxy collection install -r requirements.yml
collections:
  - name: ansible.posix
    version: ">=1.6.0"
  - name: community.general
    version: ">=10.0.0"
  - name: kubernetes.core
    version: ">=5.0.0"
