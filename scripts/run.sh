#!/usr/bin/env bash
# Usage: scripts/run.sh [nnrt arguments]
# Installs what is missing, builds the libraries and the nnrt command, and runs
# it. With no arguments it classifies the sample digits.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages "${build_packages[@]}"
configure
build_targets products

(($# > 0)) || set -- run
exec "$build/bin/nnrt" "$@"
