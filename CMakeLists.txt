cmake_minimum_required(VERSION 3.22)
include(cmake/require.cmake)
project(nnrt VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Standalone implementation of OpenHarmony's Neural Network Runtime")

option(NNRT_BUILD_TESTS "Build the tests" OFF)
option(NNRT_WITH_OPENVINO "Build the OpenVINO driver" OFF)
option(NNRT_BUILD_PYTHON "Build the Python package" OFF)
option(NNRT_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
include(cmake/install.cmake)
include(cmake/targets.cmake)
include(cmake/drivers.cmake)

# All of the runtime, for the core library and for the programs that ship with
# it. Each folder lists its sources in a sources.txt.
add_library(nnrt_internal STATIC)
nnrt_configure(nnrt_internal)
nnrt_precompile_headers(nnrt_internal)
nnrt_add_sources(nnrt_internal graph ops device/hal device/reference device/cpu
  frameworks/compiler frameworks/onnx frameworks/runtime frameworks/capi)
nnrt_add_protos(nnrt_internal driver_host model_file onnx_model)
# A cache is kept apart from those of other releases.
set_property(SOURCE frameworks/runtime/cache_directory.cc APPEND PROPERTY
  COMPILE_DEFINITIONS NNRT_VERSION="${PROJECT_VERSION}")
target_include_directories(nnrt_internal SYSTEM PRIVATE
  ${NNRT_XXHASH_INCLUDE_DIR})
target_include_directories(nnrt_internal PUBLIC
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/interfaces/kits/c)
target_link_libraries(nnrt_internal PUBLIC
  absl::cleanup absl::flat_hash_map absl::inlined_vector absl::statusor
  absl::strings hwy::hwy protobuf::libprotobuf-lite Threads::Threads
  ${CMAKE_DL_LIBS} ${NNRT_CPUINFO_LIBRARY})

include(cmake/libraries.cmake)
add_subdirectory(device/npu/emulated)
add_subdirectory(tools)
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
