#!/usr/bin/env bash
# Usage: scripts/sanitize.sh [asan|tsan]
# Runs tests under ASan with UBSan, where it also replays the fuzzers' seeds and
# finds, and under TSan; or under the one named. See docs/development.md.
set -euo pipefail
scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
source "$scripts/common.sh"
source "$scripts/sanitizers.sh"

programs=(products faulty_driver nnrt_api_test)
asan_tests=(test_check.py test_cli.py::TestArrays test_drivers.py
  test_emulated_npu.py test_integer_kernels.py test_layer_ops.py test_norm.py
  test_onnx_control.py test_onnx_files.py test_onnx_layers.py
  test_onnx_operators.py test_narrow_weights.py test_onnx_fused.py
  test_onnx_sequences.py test_cli_hub.py test_onnx_blocked.py test_onnx_tuned.py
  test_onnx_tuned_conv.py
  test_language_files.py test_language_logits.py test_language_onnx.py
  test_tflite_operators.py test_tflite_files.py test_mindspore.py
  test_lite_api.py test_vulkan_suite.py::test_random_graphs
  test_vulkan.py::test_a_decoders_steps_share_a_recording_and_copy_no_cache
  test_vulkan.py::test_a_matrix_past_the_limit_is_bound_in_pieces
  test_vulkan.py::test_a_lost_gpu_fails_its_models_and_new_ones_work)
tsan_tests=(test_drivers.py test_emulated_npu.py test_onnx_networks.py
  test_reference_threads.py
  test_language_logits.py::test_threads_and_cuts_do_not_change_a_result
  test_integer_kernels.py::test_threads_do_not_change_a_result)
# The first two targets are not built, and the rest take minutes here.
left_out='sse4 or avx512 or portable or two_hundred_kills or built_in_suite'

api_tests() {
  "${fixed_addresses[@]}" "$build/bin/nnrt_api_test" --gtest_brief=1
}

# system_tests RUNTIME ARGUMENT...: a report from a child process counts too,
# even where the test expects that child to fail.
system_tests() (
  local reports=$build/reports status=0
  rm -rf "$reports"
  mkdir "$reports"
  # Python frees little at exit, and some test drivers crash on purpose.
  local options="log_path='$reports/report':detect_leaks=0"
  options+=:handle_segv=0:handle_sigbus=0
  cd "$root/test/system"
  "${fixed_addresses[@]}" env "ASAN_OPTIONS=$ASAN_OPTIONS:$options" \
    "UBSAN_OPTIONS=$UBSAN_OPTIONS:$options" \
    "TSAN_OPTIONS=$TSAN_OPTIONS:$options:suppressions='$PWD/tsan_suppressions.txt'" \
    "LD_PRELOAD=$(clang -print-file-name="$1")" \
    "NNRT_LIBRARY_DIR=$build/lib" "PYTHONPATH=$PWD:$root/test/fuzz" \
    "$venv/bin/python" -m pytest -q -n "$(nproc)" --dist worksteal \
    -k "not ($left_out)" "${@:2}" || status=$?
  if grep -rqE 'SUMMARY|runtime error' "$reports"; then
    cat "$reports"/*
    status=1
  fi
  return "$status"
)

replay() {
  local log=$build/replay-$1.log
  if ! fuzzer "$1" -runs=0 &>"$log"; then
    tail -n 80 "$log"
    fail "The fuzz target $1 failed. See $log"
  fi
  echo "Fuzz target $1: $(grep '^Done ' "$log")"
}

run_asan() {
  build_sanitized asan "${programs[@]}" nnrt_fuzz nnrt_unittest \
    nnrt_random_graphs nnrt_vulkan_loader
  install_python test/requirements.txt
  "${fixed_addresses[@]}" "$build/bin/nnrt_random_graphs" --graphs 500 &
  local graphs=$!
  "${fixed_addresses[@]}" "$build/bin/nnrt_unittest" --gtest_brief=1
  wait "$graphs"
  api_tests
  rm -rf "$seeds"
  system_tests "libclang_rt.asan-$(uname -m).so" \
    -p collect_seeds "--seeds=$seeds" "${asan_tests[@]}"
  local target targets
  targets=$(fuzz_targets)
  for target in $targets; do replay "$target"; done
}

run_tsan() {
  build_sanitized tsan "${programs[@]}"
  install_python test/requirements.txt
  api_tests
  system_tests libtsan.so "${tsan_tests[@]}"
}

case $* in
  asan | tsan) "run_$1" ;;
  "")
    run_asan
    run_tsan
    ;;
  *) fail "Usage: scripts/sanitize.sh [asan|tsan]" ;;
esac
