#!/usr/bin/env bash
# Usage: scripts/lint.sh [FILE...]
# Checks the files, or the whole tree: clang-format, clang-tidy, ruff, mypy, the
# direction of includes, and that every source is built.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages "${build_packages[@]}" "${test_packages[@]}" \
  clang-format clang-tidy git

files=()
for file; do
  [[ -f $file ]] || fail "$file is not a file."
  files+=("$(realpath --relative-to="$root" -- "$file")")
done
cd "$root"
(($# > 0)) ||
  mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard)
((${#files[@]} > 0)) || fail "Outside a Git checkout, name the files to check."

c_files=() shaders=() python_files=() typed_files=()
for file in "${files[@]}"; do
  [[ -f $file ]] || continue
  case $file in
    *.c | *.cc | *.h) c_files+=("$file") ;;
    *.comp | *.glsl) shaders+=("$file") ;;
    test/*.py) python_files+=("$file") ;;
    *.py) python_files+=("$file") typed_files+=("$file") ;;
  esac
done

failed=()
# check NAME COMMAND...: a failure does not hide the later checks.
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

if ((${#python_files[@]} > 0)); then
  install_python test/requirements.txt scripts/lint/requirements.txt
  check "ruff format" "$venv/bin/ruff" format --diff -q "${python_files[@]}"
  check "ruff check" "$venv/bin/ruff" check -q "${python_files[@]}"
  ((${#typed_files[@]} == 0)) ||
    check mypy "$venv/bin/python" -m mypy "${typed_files[@]}"
fi

((${#shaders[@]} == 0)) ||
  check "clang-format on shaders" clang-format --dry-run --Werror "${shaders[@]}"

if ((${#c_files[@]} > 0)); then
  configure NNRT_BUILD_TESTS CMAKE_EXPORT_COMPILE_COMMANDS
  [[ " ${c_files[*]}" != *" python/"* ]] || configure_python
  mapfile -t generated < <(ninja -C "$build" -t targets all |
    grep -o '^generated/[^:]*\.h:' | tr -d :)
  build_targets build.ninja "${generated[@]}"
  check clang-format clang-format --dry-run --Werror "${c_files[@]}"
  if ! cache_has NNRT_WITH_OPENVINO:BOOL=ON; then
    echo "clang-tidy skips device/npu/openvino without NNRT_WITH_OPENVINO=1."
    mapfile -t c_files < <(printf '%s\n' "${c_files[@]}" |
      grep -v ^device/npu/openvino/)
  fi
  check structure python3 scripts/lint/structure.py "$build" "${c_files[@]}"
  check clang-tidy python3 scripts/lint/clang_tidy.py "$build" "${c_files[@]}"
fi

((${#failed[@]} == 0)) || fail "These checks failed:" "${failed[@]}"
