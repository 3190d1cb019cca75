PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
# ansible-core imports a name that newer releases of cryptography deprecate.
export PYTHONWARNINGS := ignore:DSA is deprecated

# `make test` runs a scenario per role and a short chaos run; `make test-all` adds the whole-cluster ones.
HOSTLESS_SCENARIOS := gke flux awx
ROLE_SCENARIOS := default rke2_server rke2_agent cilium_l2 nvidia_gpu rke2_operations sunk chaos
CLUSTER_SCENARIOS := upgrade releases failures faults programs adoption airgap shapes hardened recovery patching diagnosis charts hgx rpm sunk_admin sunk_operations sunk_coreweave flux_site package
# These have no stand-ins. `make test-all` runs them when LAB_REAL is set.
REAL_SCENARIOS := flux_real semaphore
SCENARIO ?= $(ROLE_SCENARIOS)
MARKS := not long
FAILURES := $(CURDIR)/.lab/failures

.PHONY: demo demo-down bench generate test test-all hostless chaos lint unit molecule lab-tools

demo: lab-tools
	tests/lab/lab up --servers 1 --agents 2
	tests/lab/lab run ansible-playbook site.yml -i $(abspath .lab/$(LAB_NAME)/hosts)
	@echo 'The cluster is up. Use it:   tests/lab/lab run kubectl get nodes'
	@echo '                Remove it:   make demo-down'

demo-down:
	tests/lab/lab down

# The lab mostly waits, so what needs no lab runs beside it, at a lower priority.
test: PREPARE := --slurm
test: lab-tools
	@mkdir -p $(dir $(FAILURES)) && : > $(FAILURES)
	KUBEMESH_FAILURES=$(FAILURES) PYTEST_ADDOPTS="-m '$(MARKS)'" $(MAKE) --jobs=2 molecule hostless \
		|| { cat $(FAILURES); exit 1; }

hostless:
	nice $(MAKE) --jobs=1 lint unit molecule SCENARIO='$(HOSTLESS_SCENARIOS)'

generate: $(VENV)/installed
	PYTHONPATH=collections python tools/generate.py

test-all: MARKS :=
test-all: test
	$(MAKE) molecule SCENARIO='$(CLUSTER_SCENARIOS) $(if $(LAB_REAL),$(REAL_SCENARIOS))'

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

molecule: lab-tools
	@set -e; for scenario in $(SCENARIO); do \
		MOLECULE_EPHEMERAL_DIRECTORY=$(abspath .lab/$(LAB_NAME))/molecule-$$scenario molecule test --scenario-name $$scenario; \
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
