#!/usr/bin/env bash
# Usage: scripts/gpu_bundle.sh [PYTHON_VERSION]
# Fills build/gpu-bundle, whose run.sh checks and times the Vulkan driver on a
# machine with that Python, NumPy and no network. See docs/vulkan.md.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

bundle=$root/build/gpu-bundle
models=$root/build/gpu-models
version=${1:-$(python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])')}

install_packages "${build_packages[@]}" libegl1 libvulkan1 zstd
install_vulkan_tools
configure
build_targets products
install_python bench/requirements-gpu.txt
cd "$root"
if [[ ! $models.tar.zst -nt bench/gpu_models.py ||
  ! $models.tar.zst -nt bench/gpu_networks.py ]]; then
  rm -rf "$models"
  "$venv/bin/python" -m bench.gpu_models "$models/models" >&2
  tar -C "$models" -I 'zstd -6 --long=27 -T0' -cf "$models/packed" models
  mv "$models/packed" "$models.tar.zst"
  rm -r "$models"
fi

rm -rf "$bundle"
mkdir -p "$bundle"/{loader,wheels}
installed=$bundle/build/release
cmake --install "$build" --component runtime --strip --prefix "$installed" >/dev/null
# Every machine has the C and C++ libraries.
ldd "$installed"/{bin/nnrt,lib/libneural_network_core.so} |
  awk '$3 ~ "^/" && $1 !~ "^lib(c|m|gcc_s|stdc..)[.]so" { print $3 }' |
  sort -u | xargs cp -t "$installed/lib"
mapfile -t peers < <(grep -hE '^(ncnn|onnxruntime(-ep-webgpu)?)=' \
  {bench/requirements{,-gpu},test/requirements}.txt)
platforms=("--platform=manylinux_2_"{17..35}"_$(uname -m)")
"$venv/bin/python" -m pip download --quiet --disable-pip-version-check \
  --no-deps --only-binary=:all: --python-version "$version" "${platforms[@]}" \
  -d "$bundle/wheels" "${peers[@]}" >&2
rm "$installed"/lib/nnrt/drivers/npu_*
tar -C "$bundle" -I 'zstd -15' -cf "$bundle/nnrt.tar.zst" --remove-files build
cp "$(command -v zstd)" "$bundle"
# NVIDIA's driver needs EGL's loader too.
for name in libvulkan.so.1 libEGL.so.1 libGLdispatch.so.0; do
  cp "$(g++ -print-file-name=$name)" "$bundle/loader"
done
cp "$models.tar.zst" "$bundle/models.tar.zst"
cp --parents bench/{__init__,gpu,gpu_{decoders,networks,runtimes},job}.py \
  bench/engines/{__init__,nnrt_engine}.py "$bundle"
cp bench/gpu_run.sh "$bundle/run.sh"
du -sh "$bundle"
