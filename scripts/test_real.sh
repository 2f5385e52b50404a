#!/usr/bin/env bash
# Usage: scripts/test_real.sh [pytest arguments]
# Tries models that people ship, and their libraries, beside ONNX Runtime. It
# downloads several gigabytes into build/real. Run scripts/test.sh first.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

# OpenCV needs these.
install_packages libgl1 libglib2.0-0
venv=$root/build/real/venv
install_python bench/requirements-real.txt
"$venv/bin/python" "$root/bench/real_models.py" "$root/build/real/models"
"$venv/bin/python" -m pytest -q "$root/test/real" "$@"
