cmake_minimum_required(VERSION 3.22)
include(cmake/require.cmake)
project(nnrt VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Standalone implementation of OpenHarmony's Neural Network Runtime")

option(NNRT_BUILD_TESTS "Build the tests" OFF)
option(NNRT_BUILD_COMMAND "Build the nnrt command" ${PROJECT_IS_TOP_LEVEL})
option(NNRT_WITH_VULKAN "Build the Vulkan driver" ${PROJECT_IS_TOP_LEVEL})
option(NNRT_WITH_OPENVINO "Build the OpenVINO driver" OFF)
option(NNRT_BUILD_PYTHON "Build the Python package" OFF)
option(NNRT_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
include(cmake/install.cmake)
include(cmake/targets.cmake)
include(cmake/drivers.cmake)
include(cmake/sanitizers.cmake)

# All of the runtime, for the core library and for the programs that ship with
# it. Each folder in folders.txt lists its sources in a sources.txt; GN reads the
# same lists.
add_library(nnrt_internal STATIC)
nnrt_configure(nnrt_internal)
nnrt_precompile_headers(nnrt_internal)
nnrt_read_list(folders folders.txt)
# These are a third of the code and little of a run's time, so they are built for
# size. That takes a target, since it takes another precompiled header.
set(compact ops device/hal frameworks/compiler frameworks/import
  frameworks/language frameworks/lite frameworks/runtime frameworks/writer)
list(REMOVE_ITEM folders ${compact})
nnrt_add_sources(nnrt_internal ${folders})
add_library(nnrt_compact OBJECT)
nnrt_configure(nnrt_compact)
nnrt_precompile_headers(nnrt_compact)
nnrt_add_sources(nnrt_compact ${compact})
target_compile_options(nnrt_compact PRIVATE $<$<CONFIG:Release>:-Os>)
target_sources(nnrt_internal PRIVATE $<TARGET_OBJECTS:nnrt_compact>)
# Each start, run or token waits for these.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(name language/gguf language/json_file language/sampler
      language/tokenizer language/utf8 runtime/compiled_model runtime/container
      runtime/digest runtime/executor runtime/states)
    set_source_files_properties(frameworks/${name}.cc PROPERTIES
      COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endif()
nnrt_add_protos(nnrt_compact)
nnrt_add_flat_schemas(nnrt_compact)
# A cache is kept apart from those of other releases.
set_property(SOURCE frameworks/runtime/cache_directory.cc APPEND PROPERTY
  COMPILE_DEFINITIONS NNRT_VERSION="${PROJECT_VERSION}")
foreach(target nnrt_internal nnrt_compact)
  target_include_directories(${target} SYSTEM PRIVATE ${NNRT_XXHASH_INCLUDE_DIR})
  target_include_directories(${target} PUBLIC
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/interfaces/kits/c)
  target_include_directories(${target} SYSTEM PUBLIC
    ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${target} PUBLIC
    absl::cleanup absl::flat_hash_map absl::inlined_vector absl::statusor
    absl::strings hwy::hwy protobuf::libprotobuf-lite Threads::Threads
    ${CMAKE_DL_LIBS} ${NNRT_CPUINFO_LIBRARY} nlohmann_json::nlohmann_json
    ${NNRT_PCRE2_LIBRARY} ${NNRT_UTF8PROC_LIBRARY})
endforeach()

include(cmake/libraries.cmake)
add_subdirectory(device/npu/emulated)
add_subdirectory(tools)
# A parent project may build only what it links.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(neural_network_core nnrt-driver-host npu_emulated)
endif()
if(NNRT_WITH_VULKAN)
  add_subdirectory(device/gpu)
endif()
if(NNRT_WITH_OPENVINO)
  add_subdirectory(device/npu/openvino)
endif()

if(NNRT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(NNRT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(test)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
