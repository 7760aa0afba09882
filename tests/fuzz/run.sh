#!/usr/bin/env bash
# Runs each fuzz test under AFL++: run.sh [SECONDS FOR EACH] [PART OF A NAME]. It needs a C compiler and make.
# What it finds stays in target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-120}

cargo install --quiet --locked --root target/fuzz cargo-afl@0.18.2
PATH=$PWD/target/fuzz/bin:$PATH
# Without these, it asks for changes to the machine that only make it faster.
export AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_NO_AFFINITY=1 AFL_NO_UI=1

programs=$(cargo afl test --no-run --target host-tuple --lib --bin kubectl-weir --message-format json \
  --package=weir-{shared,webhook,sidecar,broker,kubeconfig} --package=kubectl-weir |
  grep '"test":true},' | grep -oP '"executable":"\K[^"]+')
failed=0
for program in $programs; do
  for name in $("$program" --list fuzz | sed -n "/${2:-.}/s/: test$//p"); do
    folder=target/fuzz/${name##*:}
    test=("$program" --exact "$name" --test-threads 1)
    rm -rf "$folder"
    mkdir -p "$folder/seeds"
    WEIR_FUZZ_SEEDS=$folder/seeds "${test[@]}" >"$folder/log"
    cargo afl fuzz -i "$folder/seeds" -o "$folder" -V "$seconds" -G 16384 -- "${test[@]}" >>"$folder/log" 2>&1
    awk -v name="${name##*:}" '{ of[$1] = $3 } END {
      print name ": " of["execs_done"] " inputs, " of["edges_found"] " edges, " of["saved_crashes"] " failures, " of["saved_hangs"] " hangs"
      exit of["saved_crashes"] + of["saved_hangs"] > 0
    }' "$folder/default/fuzzer_stats" || failed=1
  done
done
exit "$failed"
