#!/usr/bin/env bash
# Runs the tests that rest on the broker against other versions of it: those given, or else the usual two.
set -euo pipefail
cd "$(dirname "$0")/.."

versions=("$@")
((${#versions[@]})) || versions=(3.13.7 4.1.3)
for version in "${versions[@]}"; do
  WEIR_LAB_RABBITMQ=$version cargo test --test e2e -- \
    streams::,growth::,offsets::start,offsets::resets,monitoring::readers,monitoring::lag,monitoring::offsets,monitoring::progress,monitoring::healing,consumers::messages,delivery::process,examples::conformance
done
