# The build for scripts/sanitize.sh, with Clang. See docs/testing.md.
option(NNRT_ASAN "Build with ASan and UBSan, and for libFuzzer" OFF)

# For a program that defines operator new. The other forms lead to it only if
# they are the C++ library's, and not the sanitizer's, which clang++ links.
function(nnrt_replaces_new target)
  if(NNRT_ASAN)
    target_link_options(${target} PRIVATE -static-libsan)
    set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE C)
  endif()
endfunction()

if(NOT NNRT_ASAN)
  return()
endif()

# They build in half the time, and little of a test's or a fuzzer's is theirs.
set(NNRT_UNOPTIMISED_FOLDERS device/hal device/npu/emulated frameworks/runtime
  frameworks/capi tools/driver_host tools/nnrt)

# ASan sees null pointers by itself, and the other two checks need type
# information that hidden visibility withholds.
set(checks -fsanitize=address,undefined -fno-sanitize=null,vptr,function)
add_compile_options(${checks} -fno-sanitize-recover=all
  -fsanitize-coverage=inline-8bit-counters,pc-table)
# A branch at each access of their unrolled loops takes minutes to compile, so
# the kernels get only ASan, and by calls.
set_property(SOURCE device/cpu/kernels/kernels.cc device/cpu/integer/kernels.cc
  APPEND PROPERTY COMPILE_OPTIONS
  -fno-sanitize=undefined -fno-sanitize-coverage=inline-8bit-counters,pc-table
  -fno-sanitize-address-use-after-scope
  -mllvm -asan-instrumentation-with-call-threshold=0)

# A type with no flags of its own, so assertions stay on.
set(CMAKE_BUILD_TYPE Sanitize)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer
  -fdebug-prefix-map=${PROJECT_BINARY_DIR}=.)
# The kernels are one source, so AVX2 stands for x86's other instruction sets.
add_compile_definitions(_GLIBCXX_ASSERTIONS
  "HWY_BROKEN_TARGETS=(HWY_AVX3_DL|HWY_AVX3|HWY_SSE4|HWY_SSSE3)")

# Python preloads the sanitizer, and the programs that it starts inherit that.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
  OUTPUT_VARIABLE runtime_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
add_link_options(${checks} -fuse-ld=lld
  "$<${is_program}:-shared-libsan;LINKER:-rpath=${runtime_folder}>")

# CMake's own flags tie a precompiled header, and so every object, to the
# checkout's path. With these, clones share them through ccache.
set(CMAKE_CXX_COMPILE_OPTIONS_CREATE_PCH -x c++-header
  -Xclang -emit-pch -Xclang -fno-pch-timestamp
  -Xclang -fmodules-embed-all-files -Xclang -include -Xclang cmake_pch.hxx)
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH
  -Xclang -include-pch -Xclang <PCH_FILE> -Xclang -fno-validate-pch)
include_directories(
  $<TARGET_PROPERTY:BINARY_DIR>/CMakeFiles/$<TARGET_PROPERTY:NAME>.dir)
