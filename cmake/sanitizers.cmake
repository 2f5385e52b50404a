# Builds for scripts/sanitize.sh, with Clang. See docs/development.md.
option(NNRT_ASAN "Build with ASan and UBSan, and for libFuzzer" OFF)
option(NNRT_TSAN "Build with TSan" OFF)

# For a program that defines operator new. The other forms lead to it only if
# they are the C++ library's, and not the sanitizer's, which clang++ links.
function(nnrt_replaces_new target)
  if(NNRT_ASAN)
    target_link_options(${target} PRIVATE -static-libsan)
    set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE C)
  endif()
endfunction()

if(NOT NNRT_ASAN AND NOT NNRT_TSAN)
  return()
endif()

# They build in half the time, and little of a test's or a fuzzer's is theirs.
set(NNRT_UNOPTIMISED_FOLDERS device/hal device/gpu device/npu/emulated
  frameworks/runtime frameworks/language frameworks/lite frameworks/capi
  frameworks/capi/lite tools/driver_host tools/nnrt)

# Replaces the paths in the list `variable` by a few files that include them,
# since headers and their templates take most of a source's time.
function(nnrt_join_sources variable)
  nnrt_read_list(apart cmake/apart.txt)
  list(TRANSFORM apart PREPEND ${PROJECT_SOURCE_DIR}/)
  nnrt_read_list(tables cmake/tables.txt)
  set(result "")
  set(units "")
  foreach(source IN LISTS ${variable})
    if(source IN_LIST apart OR NOT source MATCHES "[.]cc$")
      list(APPEND result ${source})
      continue()
    endif()
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} unit)
    list(APPEND units ${unit})
    string(MAKE_C_IDENTIFIER ${source} own)
    foreach(table IN LISTS tables)
      string(APPEND text_${unit} "#undef ${table}\n#define ${table} ${table}_${own}\n")
    endforeach()
    string(APPEND text_${unit} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    set(path ${PROJECT_BINARY_DIR}/joined/${unit}.cc)
    file(CONFIGURE OUTPUT ${path} CONTENT "${text_${unit}}" @ONLY)
    list(APPEND result ${path})
  endforeach()
  set(${variable} ${result} PARENT_SCOPE)
endfunction()
include_directories(${PROJECT_SOURCE_DIR})

if(NNRT_ASAN)
  # ASan sees null pointers by itself, and the other two checks need type
  # information that hidden visibility withholds.
  set(checks -fsanitize=address,undefined -fno-sanitize=null,vptr,function)
  add_compile_options(${checks} -fno-sanitize-recover=all
    -fsanitize-coverage=inline-8bit-counters,pc-table)
  # A branch at each access of their unrolled loops takes minutes to compile, so
  # the kernels get only ASan, and by calls.
  set_property(SOURCE device/cpu/kernels/float/kernels.cc
    device/cpu/kernels/block/kernels.cc
    device/cpu/kernels/integer/kernels.cc APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize=undefined -fno-sanitize-coverage=inline-8bit-counters,pc-table
    -fno-sanitize-address-use-after-scope
    -mllvm -asan-instrumentation-with-call-threshold=0)
  add_link_options(${checks})
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
    OUTPUT_VARIABLE runtime_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(shared_runtime -shared-libsan LINKER:-rpath=${runtime_folder})
else()
  # It cannot see how lavapipe's threads wait for each other.
  set(NNRT_WITH_VULKAN OFF)
  add_compile_options(-fsanitize=thread)
  # GCC's, since Clang 14's shared library crashes as it starts.
  set(shared_runtime -ltsan)
  list(APPEND NNRT_UNOPTIMISED_FOLDERS ops frameworks/writer frameworks/compiler
    frameworks/import)
endif()

# A type with no flags of its own, so assertions stay on.
set(CMAKE_BUILD_TYPE Sanitize)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer
  -fdebug-prefix-map=${PROJECT_BINARY_DIR}=.)
# The kernels are one source, so AVX2 stands for x86's other instruction sets.
add_compile_definitions(_GLIBCXX_ASSERTIONS
  "HWY_BROKEN_TARGETS=(HWY_AVX3_DL|HWY_AVX3|HWY_SSE4|HWY_SSSE3)")

# Python preloads the sanitizer, and the programs that it starts inherit that,
# so they share its library.
set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
add_link_options(-fuse-ld=lld "$<${is_program}:${shared_runtime}>")

# CMake's own flags tie a precompiled header, and so every object, to the
# checkout's path. With these, clones share them through ccache.
set(CMAKE_CXX_COMPILE_OPTIONS_CREATE_PCH -x c++-header
  -Xclang -working-directory=/proc/self/cwd
  -fpch-instantiate-templates -Xclang -emit-pch -Xclang -fno-pch-timestamp
  -Xclang -fmodules-embed-all-files -Xclang -include -Xclang cmake_pch.hxx)
set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH
  -Xclang -include-pch -Xclang <PCH_FILE> -Xclang -fno-validate-pch)
include_directories(
  $<TARGET_PROPERTY:BINARY_DIR>/CMakeFiles/$<TARGET_PROPERTY:NAME>.dir)
