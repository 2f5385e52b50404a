# The two shared libraries of the OH_NN API.

# The runtime library's functions. A program that links nnrt_internal adds these
# to have the whole API.
add_library(nnrt_forwarders OBJECT)
nnrt_configure(nnrt_forwarders)
nnrt_add_sources(nnrt_forwarders frameworks/capi/forwarders)
target_include_directories(nnrt_forwarders PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/interfaces/kits/c)

function(nnrt_add_api_library target objects)
  set(exports ${PROJECT_SOURCE_DIR}/frameworks/capi/exports.map)
  add_library(${target} SHARED $<TARGET_OBJECTS:${objects}>)
  nnrt_configure(${target})
  target_include_directories(${target} INTERFACE
    ${PROJECT_SOURCE_DIR}/interfaces/kits/c)
  # Worker threads outlive executors, so dlclose must leave the code in place.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},-z,nodelete,--as-needed)
  set_target_properties(${target} PROPERTIES
    LINK_DEPENDS ${exports}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN)
endfunction()

nnrt_add_api_library(neural_network_core nnrt_internal)
target_link_libraries(neural_network_core PRIVATE nnrt_internal)

nnrt_add_api_library(neural_network_runtime nnrt_forwarders)
target_link_libraries(neural_network_runtime PUBLIC neural_network_core)
