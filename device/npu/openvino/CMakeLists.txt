# The scripts unpack Intel's wheel there; OpenVINO_DIR names another copy.
find_package(OpenVINO 2026 REQUIRED COMPONENTS Runtime
  HINTS ${PROJECT_SOURCE_DIR}/build/openvino/openvino/cmake)

# It is built with the products, but installed apart from them.
set(folder lib/nnrt/drivers)
set(drivers ${PROJECT_BINARY_DIR}/${folder})
nnrt_add_driver(nnrt_openvino FOLDER ${drivers})
add_dependencies(nnrt_products nnrt_openvino)
file(GENERATE OUTPUT ${drivers}/nnrt_openvino.hardware
  CONTENT "/dev/accel/accel*\n")
nnrt_add_sources(nnrt_openvino device/npu/openvino)
target_link_libraries(nnrt_openvino PRIVATE nnrt_internal openvino::runtime)
set_property(SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/model.cc APPEND PROPERTY
  COMPILE_DEFINITIONS NNRT_VERSION="${PROJECT_VERSION}")
# The time goes to OpenVINO's code, not to ours.
target_compile_options(nnrt_openvino PRIVATE -O1)
target_precompile_headers(nnrt_openvino PRIVATE <algorithm> <cmath> <map>
  <memory> <optional> <span> <variant> <vector> <absl/strings/str_cat.h>)
target_compile_options(nnrt_openvino PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
# OpenVINO's threads outlive its models, so dlclose must leave it in place.
target_link_options(nnrt_openvino PRIVATE LINKER:-z,nodelete)

# The driver finds OpenVINO in a folder beside it: a link in the build tree, and
# copies of what it loads in an installed one.
set_target_properties(nnrt_openvino PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/openvino)
get_target_property(runtime openvino::runtime LOCATION)
cmake_path(GET runtime PARENT_PATH libraries)
file(MAKE_DIRECTORY ${drivers})
file(CREATE_LINK ${libraries} ${drivers}/openvino SYMBOLIC)

if(NOT NNRT_INSTALL)
  return()
endif()

# Intel's libraries are 100 MB, so only `--component openvino` installs these.
set(component COMPONENT openvino EXCLUDE_FROM_ALL)
install(TARGETS nnrt_openvino LIBRARY DESTINATION ${folder} ${component})
install(FILES ${drivers}/nnrt_openvino.hardware DESTINATION ${folder}
  ${component})
set(loaded openvino.so openvino_ir_ openvino_intel_[cn]pu tbb.so tbbbind
  tbbmalloc.so hwloc)
list(TRANSFORM loaded REPLACE .+ "${libraries}/lib\\0*")
file(GLOB loaded ${loaded})
install(FILES ${loaded} DESTINATION ${folder}/openvino ${component})
file(GLOB licences ${libraries}/../../openvino-*.dist-info/licenses)
if(licences)
  install(DIRECTORY ${licences}/ DESTINATION share/doc/nnrt/openvino
    ${component})
endif()
