#!/usr/bin/env bash
# Usage: scripts/test.sh [pytest arguments]
# Installs what is missing, builds everything, and runs the unit tests and then
# the system tests.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages "${build_packages[@]}" "${test_packages[@]}" \
  "${packaging_packages[@]}"
install_python test/requirements.txt
install_vulkan_tools
configure_python NNRT_BUILD_TESTS
build_targets all

ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)"
"$venv/bin/python" -m pytest -q -n "$(nproc)" --dist loadfile \
  "$root/test/system" "$@"
