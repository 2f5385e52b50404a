# The settings that every target of the project shares.
function(nnrt_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11
    CXX_STANDARD 20
    CXX_STANDARD_REQUIRED ON
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  # Kernels copy elements as same-sized integers, hence no strict aliasing.
  # -O2 builds faster than Release's -O3, and the kernels unroll by themselves.
  # GCC sees uninitialised reads in every absl::InlinedVector.
  # Its cold halves of functions each take their own unwind tables.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -fno-strict-aliasing
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
    $<$<CXX_COMPILER_ID:GNU>:-fno-reorder-blocks-and-partition>
    $<$<CONFIG:Release>:-O2> -ffunction-sections -fdata-sections)
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
  # A build that names no type, such as a parent project's, still gets the speed.
  target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O2;-DNDEBUG>")
endfunction()

# Sets `variable` to the lines of a file, given by its path from the project's
# root.
function(nnrt_read_list variable path)
  set(list ${PROJECT_SOURCE_DIR}/${path})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} lines)
  set(${variable} ${lines} PARENT_SCOPE)
endfunction()

# Adds the files that each folder's sources.txt lists, by their path from the
# project's root.
function(nnrt_add_sources target)
  foreach(folder IN LISTS ARGN)
    nnrt_read_list(sources ${folder}/sources.txt)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    if(NNRT_ASAN OR NNRT_TSAN)
      nnrt_join_sources(sources)
    endif()
    if(folder IN_LIST NNRT_UNOPTIMISED_FOLDERS)
      set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -O0)
    endif()
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# Compiles each NAME.proto that interfaces/proto lists into the target; sources
# include it as "interfaces/proto/NAME.pb.h".
function(nnrt_add_protos target)
  nnrt_read_list(protos interfaces/proto/sources.txt)
  foreach(proto IN LISTS protos)
    cmake_path(GET proto STEM name)
    set(stem ${PROJECT_BINARY_DIR}/generated/interfaces/proto/${name}.pb)
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND ${Protobuf_PROTOC_EXECUTABLE}
        --cpp_out=${PROJECT_BINARY_DIR}/generated ${proto}
      DEPENDS ${PROJECT_SOURCE_DIR}/${proto}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    target_sources(${target} PRIVATE ${stem}.cc ${stem}.h)
  endforeach()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Sources include each NAME.fbs that interfaces/flat lists as
# "interfaces/flat/NAME_generated.h". FlatBuffers itself is only headers.
function(nnrt_add_flat_schemas target)
  nnrt_read_list(schemas interfaces/flat/sources.txt)
  set(folder ${PROJECT_BINARY_DIR}/generated/interfaces/flat)
  foreach(schema IN LISTS schemas)
    cmake_path(GET schema STEM name)
    add_custom_command(
      OUTPUT ${folder}/${name}_generated.h
      COMMAND ${NNRT_FLATC} --cpp --scoped-enums -o ${folder} ${schema}
      DEPENDS ${PROJECT_SOURCE_DIR}/${schema}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    target_sources(${target} PRIVATE ${folder}/${name}_generated.h)
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE
    ${NNRT_FLATBUFFERS_INCLUDE_DIR})
endfunction()

# Parsing the standard library and Abseil is most of a small file's build time.
function(nnrt_precompile_headers target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <atomic> <chrono> <cmath> <functional> <map> <memory> <mutex>
    <optional> <string> <unordered_map> <unordered_set> <vector> <absl/container/flat_hash_map.h>
    <absl/container/inlined_vector.h> <absl/status/statusor.h>
    <absl/strings/str_cat.h> ${ARGN})
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endfunction()
