---
# The `ansible` package has these. With ansible-core alone: ansible-galaxy collection install -r requirements.yml
collections:
  - name: ansible.posix
    version: ">=1.6.0"
