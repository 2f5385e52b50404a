#!/usr/bin/env bash
# Usage: scripts/test_arm.sh [GoogleTest arguments]
# Cross-builds for aarch64 in build/aarch64, and tests the result under
# qemu-user. See docs/development.md.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

build=$root/build/aarch64
sysroot=$build/sysroot
wheels=$build/python

# unpack_arm64 PACKAGE...: unpacks the packages and all that they need into the
# sysroot. Installing them would remove the machine's own libfp16-dev.
unpack_arm64() {
  local state=$build/apt stamp=$sysroot/packages archive link
  [[ $(cat "$stamp" 2>/dev/null) != "$*" ]] || return 0
  echo "Unpacking $* for arm64" >&2
  rm -rf "$state"
  mkdir -p "$state"/{lists,archives}/partial "$sysroot"
  : >"$state/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State=$state" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
  # One source without arm64 fails the update, and need not fail the download.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --download-only --no-install-recommends "$@" ||
    fail "The arm64 packages could not be downloaded."
  for archive in "$state"/archives/*.deb; do
    dpkg-deb -x "$archive" "$sysroot"
  done
  # An absolute link would lead out of the sysroot.
  find "$sysroot" -type l -lname '/*' -print0 |
    while read -rd '' link; do
      ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
  rm -rf "$state"
  echo "$*" >"$stamp"
}

install_arm64_wheels() {
  local list=$root/test/requirements.txt stamp=$wheels/requirements.txt
  cmp -s "$list" "$stamp" && return
  install_python
  rm -rf "$wheels"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --platform=manylinux{2014,_2_{17..36}}_aarch64 \
    --only-binary :all: --no-compile --target "$wheels" -r "$list"
  cp "$list" "$stamp"
}

emulate() {
  qemu-aarch64 -L "$sysroot" "$@"
}

command -v apt-get >/dev/null || fail "This script needs Debian's apt-get."
install_packages "${build_packages[@]}" python3-venv g++-aarch64-linux-gnu \
  qemu-user
libraries=()
for package in "${build_packages[@]}" "${test_packages[@]}"; do
  [[ $package != *-dev || $package == python3-dev ]] ||
    libraries+=("$package")
done
unpack_arm64 "${libraries[@]}" python3
install_arm64_wheels

NNRT_WITH_OPENVINO=0 CMAKE_TOOLCHAIN_FILE=$root/cmake/aarch64-linux-gnu.cmake \
  configure NNRT_BUILD_TESTS
build_targets nnrt neural_network_runtime nnrt_unittest nnrt_api_test

# The second has the dot-product instructions, and so other integer kernels.
for cpu in cortex-a53 cortex-a76; do
  export QEMU_CPU=$cpu
  echo "== $cpu"
  emulate "$build/bin/nnrt" run | tee "$build/digits.txt"
  (($(grep -c '^sample_\(.\).png: \1' "$build/digits.txt") == 5)) ||
    fail "A digit was not recognised."
  emulate -E "PYTHONPATH=$wheels" -E "NNRT_LIBRARY_DIR=$build/lib" \
    "$sysroot/usr/bin/python3" -m pytest -q \
    "$root/test/system/test_integer_kernels.py" \
    "$root/test/system/test_language_logits.py" -k 'not npu'
done
# QEMU 7.2 aborts when the forked child of a threaded program starts a thread.
export GTEST_FILTER='-CpuPlanningTest.ForkedChild*'
for program in nnrt_unittest nnrt_api_test; do
  emulate "$build/bin/$program" --gtest_brief=1 "$@"
done
