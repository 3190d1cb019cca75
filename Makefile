PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
# ansible-core imports a name that newer releases of cryptography deprecate.
export PYTHONWARNINGS := ignore:DSA is deprecated

# `make test` runs a scenario per role; `make test-all` adds the whole-cluster ones.
# They start in this order, so each list has its longest first.
HOSTLESS_SCENARIOS := flux gke awx
ROLE_SCENARIOS := rke2_operations rke2_server rke2_agent nvidia_gpu sunk default cilium_l2
CLUSTER_SCENARIOS := faults patching sunk_admin programs recovery shapes sunk_operations releases chaos recipes \
	package upgrade hardened airgap sunk_coreweave failures charts rpm hgx adoption diagnosis flux_site
# These have no stand-ins. `make test-all` runs them when LAB_REAL is set.
REAL_SCENARIOS := flux_real semaphore
SCENARIO ?= $(ROLE_SCENARIOS)
MARKS := not long
# A host takes up to 30 inotify instances, so two labs exceed the kernel's default of 128.
LABS := $(shell [ "$$(cat /proc/sys/fs/inotify/max_user_instances 2>/dev/null || echo 0)" -ge 512 ] && echo 2 || echo 1)

.PHONY: demo demo-down bench generate test test-all chaos lint unit molecule lab-tools

demo: lab-tools
	tests/lab/lab up --servers 1 --agents 2
	tests/lab/lab run ansible-playbook site.yml -i $(abspath .lab/$(LAB_NAME)/hosts)
	@echo 'The cluster is up. Use it:   tests/lab/lab run kubectl get nodes'
	@echo '                Remove it:   make demo-down'

demo-down:
	tests/lab/lab down

test: PREPARE := --slurm
test: lab-tools
	PYTEST_ADDOPTS="-m '$(MARKS)'" PYTHONPATH=$(CURDIR)/tools/startup python tools/schedule.py --labs $(LABS) \
		--targets lint unit --hostless $(HOSTLESS_SCENARIOS) --scenarios $(SCENARIO)

generate: $(VENV)/installed
	PYTHONPATH=collections python tools/generate.py

test-all: MARKS :=
test-all: SCENARIO := $(CLUSTER_SCENARIOS) $(if $(LAB_REAL),$(REAL_SCENARIOS)) $(ROLE_SCENARIOS)
test-all: test

bench: lab-tools
	PYTHONPATH=molecule/shared python tests/bench $(BENCH)

chaos:
	KUBEMESH_CHAOS_ROUNDS=4 KUBEMESH_FAULT_ROUNDS=40 $(MAKE) molecule SCENARIO='chaos faults'

lint: $(VENV)/installed
	ruff check .
	ruff format --check .
	MYPYPATH=collections mypy -p ansible_collections.kubemesh.cluster.plugins
	MYPYPATH=collections mypy tools
	cd tests/lab && mypy --config-file= --strict labcli mirror api_server.py
	cd tests/lab/standin && mypy --config-file= --strict .
	ansible-lint

unit: lab-tools
	PATH="$$(tests/lab/lab path):$$PATH" pytest -q

# Molecule keeps the state of a scenario under ANSIBLE_HOME, so each lab gets its own.
molecule: lab-tools
	@set -e; for scenario in $(SCENARIO); do \
		ANSIBLE_HOME=$(abspath .lab/$(LAB_NAME)/ansible-home) molecule test --scenario-name $$scenario; \
	done

lab-tools: $(VENV)/installed
	@missing=$$(tests/lab/lab packages); \
	if [ -n "$$missing" ]; then \
		install="apt-get update && apt-get install --yes --no-install-recommends $$missing"; \
		if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then DEBIAN_FRONTEND=noninteractive sh -c "$$install"; \
		else echo "The lab needs packages. On Debian or Ubuntu, run:  sudo sh -c '$$install'" >&2; exit 1; fi; \
	fi
	tests/lab/lab prepare $(PREPARE)

$(VENV)/installed: requirements-dev.txt requirements.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	touch $@
