# Sourced by the other scripts. Nothing here changes directory, reads standard
# input or writes to standard output: those belong to the caller's command.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." >/dev/null && pwd -P)
build=$root/build/release
venv=$root/build/venv

mapfile -t build_packages <"$root/cmake/packages.txt"
python_packages=(python3-dev python3-venv)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev "${python_packages[@]}"
  mesa-vulkan-drivers vulkan-validationlayers)
# For the tests of installing, and of the other ways to build.
packaging_packages=(dpkg-dev file generate-ninja git make pkgconf)

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# install_packages PACKAGE...: installs the Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    [[ -f $build/build.ninja ]] ||
      echo "This system has no apt-get. Install its equivalents of these" \
        "Debian packages: $*" >&2
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f ' ${Package}=${db:Status-Status} ' "$@" \
    2>/dev/null || true)
  for package; do
    [[ $installed == *" $package=installed "* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local advice="As root, run: apt-get update && apt-get install ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "Packages are missing." "$advice"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  {
    # One stale source fails the update, and need not fail the install.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } </dev/null >&2 || fail "The packages could not be installed." "$advice"
}

# install_python REQUIREMENTS...: brings the virtual environment up to date.
install_python() {
  local list stamp
  "$venv/bin/python" -m pip --version &>/dev/null ||
    python3 -m venv --clear "$venv" >&2
  for list; do
    stamp=$venv/${list//\//-}
    cmp -s "$root/$list" "$stamp" && continue
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
      -r "$root/$list" </dev/null >&2
    cp "$root/$list" "$stamp"
  done
}

cache_has() {
  grep -qsxF "$1" "$build/CMakeCache.txt"
}

# install_openvino: unpacks the pinned wheel, and none of its dependencies.
install_openvino() {
  local list=$root/device/npu/openvino/requirements.txt
  local folder=$root/build/openvino
  ! cmp -s "$list" "$folder/requirements.txt" || return 0
  install_packages python3-venv
  install_python
  echo "Installing OpenVINO" >&2
  rm -rf "$folder"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --no-deps --no-compile --target "$folder" -r "$list" </dev/null >&2
  cp "$list" "$folder"
}

# install_vulkan_tools: Debian 12's glslang cannot compile cooperative matrices,
# nor its lavapipe run them. With micromamba, conda-forge's stand beside them.
install_vulkan_tools() {
  local list=$root/device/gpu/conda-packages.txt folder=$root/build/vulkan
  command -v micromamba >/dev/null || return 0
  ! cmp -s "$list" "$folder/conda-packages.txt" || return 0
  echo "Installing glslang and lavapipe" >&2
  rm -rf "$folder"
  if micromamba create --quiet --yes --prefix "$folder" --override-channels \
    --channel conda-forge --file "$list" </dev/null >&2; then
    cp "$list" "$folder"
  else
    rm -rf "$folder"
    echo "The Vulkan driver is built with the system's glslang." >&2
  fi
}

# configure [OPTION...]: turns the CMake options on. The build folder remembers
# them, so the scripts can share it without rebuilding each other's work.
configure() {
  local option stale=0 flags=()
  if [[ ${NNRT_WITH_OPENVINO-} == 1 ]] ||
    cache_has NNRT_WITH_OPENVINO:BOOL=ON; then
    install_openvino
    set -- "$@" NNRT_WITH_OPENVINO
  fi
  # CMake refuses a cache that was made before the checkout moved.
  cache_has "CMAKE_HOME_DIRECTORY:INTERNAL=$root" ||
    rm -f "$build/CMakeCache.txt" "$build/build.ninja"
  # The Python package cannot be configured once its environment is gone.
  if cache_has NNRT_BUILD_PYTHON:BOOL=ON &&
    [[ ! -f $venv/python-requirements.txt ]]; then
    flags+=(-DNNRT_BUILD_PYTHON:BOOL=OFF) stale=1
  fi
  [[ -f $build/build.ninja ]] || stale=1
  for option; do
    flags+=("-D$option:BOOL=ON")
    cache_has "$option:BOOL=ON" || stale=1
  done
  ((stale)) || return 0
  cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_EXPORT_COMPILE_COMMANDS:BOOL=ON "${flags[@]}" </dev/null >&2
}

# configure_python [OPTION...]: adds the Python package, which is built for the
# virtual environment.
configure_python() {
  install_python python/requirements.txt
  VIRTUAL_ENV=$venv configure NNRT_BUILD_PYTHON "$@"
}

# build_targets TARGET...: silent when they are up to date.
build_targets() {
  [[ $(ninja -C "$build" -n "$@" 2>&1) != *"no work to do"* ]] || return 0
  flock "$build" ninja -C "$build" \
    -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" </dev/null >&2
}
