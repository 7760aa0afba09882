#!/usr/bin/env bash
# Runs both tiers of the end-to-end tests on the oldest Kubernetes that Weir supports, or on the version given.
set -euo pipefail
cd "$(dirname "$0")/.."

export WEIR_LAB_KUBERNETES=${1:-1.30.3}
cargo test --test e2e
cargo test-slow
