name: Nightly

on:
  schedule:
    - cron: 17 2 * * *
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: Oldest Kubernetes, command: tests/oldest-kubernetes.sh}
          - {name: Older brokers, command: tests/other-brokers.sh}
          - {name: Upgrade, command: cargo test-nightly}
          - {name: Dockerfiles, command: tests/dockerfiles/check.sh}
          - {name: Soak, command: cargo soak}
          - {name: Simulation, command: WEIR_HISTORIES=200000 cargo test --lib every_history}
          - {name: Fuzzing, command: tests/fuzz/run.sh}
          - {name: Advisories, command: source .ci/linters.sh && cargo deny --locked check advisories}
    env:
      WEIR_FORBID_SKIPS: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          # The upgrade builds the last release.
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: sudo --preserve-env env "PATH=$PATH" bash -c "$COMMAND"
        env:
          COMMAND: ${{ matrix.command }}
