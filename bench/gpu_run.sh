#!/usr/bin/env bash
# Usage: run.sh [check | race [bench.gpu's options]]
# Checks and times nnrt's `vulkan` device; with no argument, does both. It
# needs no network, and writes only to its own folder.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"

[[ -d models ]] || tar -I ./zstd -xf models.tar.zst
[[ -d build ]] || tar -I ./zstd -xf nnrt.tar.zst
[[ -d site ]] || python3 -m pip install --quiet --no-index --no-deps \
  --no-compile --disable-pip-version-check --target site wheels/*.whl
export PYTHONPATH=$PWD/site PYTHONUNBUFFERED=1
# Containers often have a GPU's driver, but no loader.
python3 -c 'import ctypes; ctypes.CDLL("libvulkan.so.1")' 2>/dev/null ||
  export LD_LIBRARY_PATH=$PWD/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

nnrt() {
  LD_LIBRARY_PATH=$PWD/build/release/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} \
    build/release/bin/nnrt "$@"
}
# A vendor's compiler takes ten minutes over the suite, so the cores share it.
# A share may have no case that the device supports.
check() {
  local shares=(operators/{A..Z} invalid/ cache/ cancellation modes threads states)
  export -f nnrt
  printf '%s\n' "${shares[@]}" |
    xargs -P "$(nproc)" -I{} bash -c 'nnrt check --device vulkan -f {} 2>&1 || :' |
    awk -v left=${#shares[@]} '
      /^[0-9]+ passed,/ { passed += $1; failed += $3; left--; next }
      /matches none/ { left--; next }
      /^(nnrt|failed|  )/ && !/no case passed/
      END {
        print passed + 0 " passed, " failed + 0 " failed, " left " shares did not end"
        exit failed || left || !passed
      }'
}
race() { XDG_CACHE_HOME=$PWD/cache python3 -m bench.gpu models "$@"; }

NNRT_DEVICES=vulkan nnrt devices
case ${1-} in
  check | race) "$@" ;;
  "")
    status=0
    for part in check race; do $part || status=1; done
    exit $status
    ;;
  *) sed -n 's/^# \(Usage.*\)/\1/p' run.sh >&2 && exit 2 ;;
esac
