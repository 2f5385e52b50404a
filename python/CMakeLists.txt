# The package lies in python/nnrt of the build folder, and pyproject.toml makes
# a wheel of it.
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
nnrt_require(Python_FOUND)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/nnrt)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
nanobind_add_module(nnrt_python NB_DOMAIN nnrt NB_SUPPRESS_WARNINGS NOMINSIZE)
nnrt_configure(nnrt_python)
nnrt_add_sources(nnrt_python python/native)
set_property(SOURCE native/module.cc APPEND PROPERTY
  COMPILE_DEFINITIONS NNRT_VERSION="${PROJECT_VERSION}")
target_link_libraries(nnrt_python PRIVATE nnrt_internal)
target_link_options(nnrt_python PRIVATE
  LINKER:--version-script=${exports},--as-needed)
set_target_properties(nnrt_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package}
  LINK_DEPENDS ${exports})

if(SKBUILD)
  install(TARGETS nnrt_python LIBRARY DESTINATION . COMPONENT runtime)
  # nanobind is compiled in, with a hash map whose notice opens its header.
  file(GLOB notice ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${notice}
    DESTINATION ${NNRT_NOTICES} RENAME nanobind COMPONENT runtime)
  file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
  string(REGEX MATCH "^[^#]*" notice "${header}")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map "${notice}")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/robin-map
    DESTINATION ${NNRT_NOTICES} COMPONENT runtime)
else()
  # Links give the build folder's package the layout of the wheel's.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS nnrt)
  file(GLOB sources nnrt/*.py* nnrt/onnxruntime)
  file(MAKE_DIRECTORY ${package})
  foreach(path ${sources} ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
