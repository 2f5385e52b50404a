#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS [TARGET...]]
# Fuzzes each target, or those named, for ten minutes or that long. It goes on
# from the inputs that earlier runs left in build/fuzz. See docs/development.md.
set -euo pipefail
scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
source "$scripts/common.sh"
source "$scripts/sanitizers.sh"

seconds=${1:-600}
[[ $seconds =~ ^[1-9][0-9]*$ ]] ||
  fail "Usage: scripts/fuzz.sh [SECONDS [TARGET...]]"
[[ -d $seeds ]] || "$scripts/sanitize.sh" asan
build_sanitized asan nnrt_fuzz

targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(fuzz_targets)
failed=()
for target in "${targets[@]}"; do
  fuzz_targets | grep -xF -- "$target" >/dev/null ||
    fail "$target is not one of the targets:" "$(fuzz_targets)"
  corpus=$root/build/fuzz/corpus/$target
  mkdir -p "$corpus"
  if fuzzer "$target" "-max_total_time=$seconds" "$corpus" &>"$corpus.log"; then
    echo "$target: $(grep '^Done ' "$corpus.log")"
  else
    tail -n 80 "$corpus.log"
    failed+=("$corpus.log")
  fi
done
((${#failed[@]} == 0)) || fail "Faults were found. See:" "${failed[@]}"
