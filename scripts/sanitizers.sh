# Sourced by sanitize.sh and fuzz.sh, after common.sh.
# shellcheck shell=bash

seeds=$root/build/fuzz/seeds
finds=$root/test/fuzz/finds

# Clang 14's sanitizers fail at random where addresses have 32 random bits.
fixed_addresses=(setarch -R)
"${fixed_addresses[@]}" true 2>/dev/null || fixed_addresses=()

# A refusal for lack of memory is an answer like any other.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=2000
export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1:die_after_fork=0

# build_sanitized asan|tsan TARGET...: makes `build` that folder.
build_sanitized() {
  build=$root/build/$1
  install_packages "${build_packages[@]}" "${test_packages[@]}" \
    clang lld llvm libclang-rt-dev
  NNRT_WITH_OPENVINO=0 CC=clang CXX=clang++ \
    configure NNRT_BUILD_TESTS "NNRT_${1^^}"
  build_targets "${@:2}"
}

fuzz_targets() {
  "${fixed_addresses[@]}" "$build/bin/nnrt_fuzz" --list
}

# fuzzer TARGET ARGUMENT...: runs libFuzzer on the target's seeds and finds,
# after the arguments' own folders.
fuzzer() {
  local folder folders=() kept=$root/build/fuzz/found/$1
  for folder in "$seeds" "$root/test/fuzz/seeds" "$finds"; do
    [[ ! -d $folder/$1 ]] || folders+=("$folder/$1")
  done
  ((${#folders[@]} > 0)) || fail "The fuzz target $1 has no seeds."
  mkdir -p "$kept"
  # A search for leaks after each input, besides the one at exit, and the
  # entropic schedule would each take far longer than the input itself.
  "${fixed_addresses[@]}" "$build/bin/nnrt_fuzz" "--target=$1" -timeout=60 \
    -detect_leaks=0 -entropic=0 -max_len=32768 -print_final_stats=1 \
    "-artifact_prefix=$kept/" "${@:2}" "${folders[@]}"
}
