---
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: 17 3 * * 1
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Lint, unit tests and a scenario per role
        run: sudo make test

  # The same scenarios with RKE2's real releases and real Cilium. Those with GPUs, Slurm or S3 need the
  # stand-ins, and so do the tests marked stand_in.
  real-rke2:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        scenario: [default, rke2_server, rke2_agent, cilium_l2, upgrade]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Run the scenario
        run: sudo LAB_RKE2=real make molecule SCENARIO="$SCENARIO"
        env:
          SCENARIO: ${{ matrix.scenario }}
