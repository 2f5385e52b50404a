# The two shared libraries of the OH_NN API, and the one of the OH_AI API.

# The runtime library's functions. A program that links nnrt_internal adds these
# to have the whole API.
add_library(nnrt_forwarders OBJECT)
nnrt_configure(nnrt_forwarders)
nnrt_add_sources(nnrt_forwarders frameworks/capi/forwarders)
target_include_directories(nnrt_forwarders PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/interfaces/kits/c)

# The same for the OH_AI API. Little of a run's time is spent in it.
add_library(nnrt_lite_api OBJECT)
nnrt_configure(nnrt_lite_api)
nnrt_add_sources(nnrt_lite_api frameworks/capi/lite)
target_compile_options(nnrt_lite_api PRIVATE $<$<CONFIG:Release>:-Os>)
target_include_directories(nnrt_lite_api PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/interfaces/kits/c)
set(lite_packages absl::cord absl::statusor absl::strings Threads::Threads)
target_link_libraries(nnrt_lite_api PRIVATE ${lite_packages})

# The public headers alone, which is all that a driver needs.
add_library(nnrt_headers INTERFACE)
add_library(nnrt::headers ALIAS nnrt_headers)
set_target_properties(nnrt_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(nnrt_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/interfaces/kits/c>
  $<INSTALL_INTERFACE:include>)
if(NNRT_INSTALL)
  install(TARGETS nnrt_headers EXPORT nnrt)
endif()

# Adds libTARGET.so, which other projects know as nnrt::NAME.
function(nnrt_add_api_library target name objects)
  set(exports ${PROJECT_SOURCE_DIR}/frameworks/capi/exports.map)
  add_library(${target} SHARED $<TARGET_OBJECTS:${objects}>)
  add_library(nnrt::${name} ALIAS ${target})
  nnrt_configure(${target})
  target_link_libraries(${target} INTERFACE nnrt_headers)
  # Worker threads outlive executors, so dlclose must leave the code in place.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},-z,nodelete,--as-needed)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    LINK_DEPENDS ${exports}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN)
  nnrt_ship(${target})
endfunction()

nnrt_add_api_library(neural_network_core core nnrt_internal)
target_link_libraries(neural_network_core PRIVATE nnrt_internal nnrt_compact)
# Its tables of operators are full of pointers.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--fatal-warnings,-z,pack-relative-relocs
  NNRT_PACKS_RELOCATIONS)
if(NNRT_PACKS_RELOCATIONS)
  target_link_options(neural_network_core PRIVATE
    LINKER:-z,pack-relative-relocs)
endif()

nnrt_add_api_library(neural_network_runtime runtime nnrt_forwarders)
target_link_libraries(neural_network_runtime PUBLIC neural_network_core)

nnrt_add_api_library(mindspore_lite_ndk lite nnrt_lite_api)
target_link_libraries(mindspore_lite_ndk
  PUBLIC neural_network_core PRIVATE ${lite_packages})
