#!/usr/bin/env bash
# Usage: scripts/wheel.sh
# Builds the Python wheel, adds the libraries that it needs, and prints its path.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages "${build_packages[@]}" "${python_packages[@]}"
install_python python/requirements.txt
install_vulkan_tools

dist=$root/build/dist
rm -rf "$dist"
# For patchelf. Without isolation the build's paths stay the same, as ccache needs.
PATH=$venv/bin:$PATH
python -m pip wheel --quiet --disable-pip-version-check --no-build-isolation \
  --no-deps --wheel-dir "$dist/plain" "$root" </dev/null >&2
log=$(python -m auditwheel repair -w "$dist" "$dist"/plain/*.whl 2>&1) ||
  fail "$log"
rm -r "$dist/plain"
echo "$dist"/*.whl
