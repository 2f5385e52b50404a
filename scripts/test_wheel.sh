#!/usr/bin/env bash
# Usage: scripts/test_wheel.sh [pytest arguments]
# Builds the wheel, and tries it in a new environment outside the checkout. The
# MiniLM example downloads its model.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages mesa-vulkan-drivers
wheel=$("$root/scripts/wheel.sh")
install_python test/requirements.txt examples/requirements.txt
NNRT_WHEEL=$wheel "$venv/bin/python" -m pytest -q -rs "$root/test/wheel" "$@"
