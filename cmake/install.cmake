# What `cmake --install` and CPack deliver. The runtime finds its parts relative
# to itself, so an installed tree has the build folder's layout on every system.

# Makes each target part of `products`, and installs it where it lies in the
# build folder.
function(nnrt_ship)
  foreach(target IN LISTS ARGN)
    add_dependencies(nnrt_products ${target})
    if(NOT NNRT_INSTALL)
      continue()
    endif()
    get_target_property(type ${target} TYPE)
    set(kind LIBRARY)
    set(export "")
    if(type STREQUAL EXECUTABLE)
      set(kind RUNTIME)
    endif()
    get_target_property(export_name ${target} EXPORT_NAME)
    if(export_name)
      set(export EXPORT nnrt)
    endif()
    get_target_property(folder ${target} ${kind}_OUTPUT_DIRECTORY)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_BINARY_DIR})
    install(TARGETS ${target} ${export}
      ${kind} DESTINATION ${folder} COMPONENT runtime)
  endforeach()
endfunction()

# What ships, without the tests.
add_custom_target(nnrt_products)
# A parent project may have a target of this name.
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(products)
  add_dependencies(products nnrt_products)
endif()

# The name that older OpenHarmony apps link and load.
set(older_name ${PROJECT_BINARY_DIR}/lib/libneural_network_runtime.z.so)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK libneural_network_runtime.so ${older_name} SYMBOLIC)

if(NOT NNRT_INSTALL)
  return()
endif()

install(FILES ${older_name} DESTINATION lib COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/nnrt RENAME copyright
  COMPONENT runtime)

# The programs hold code from some libraries, and a wheel carries the others, so
# their notices go along.
set(NNRT_NOTICES share/doc/nnrt/libraries)
if(SKBUILD)
  set(NNRT_NOTICES ${SKBUILD_METADATA_DIR}/licenses/libraries)
endif()
file(STRINGS cmake/packages.txt libraries REGEX "-dev$")
# The codecs that libsndfile loads.
list(APPEND libraries libflac-dev libmp3lame0 libmpg123-dev libogg-dev
  libopus-dev libvorbis-dev)
foreach(library IN LISTS libraries)
  string(REGEX REPLACE "-dev$" "" name ${library})
  install(FILES /usr/share/doc/${library}/copyright OPTIONAL
    DESTINATION ${NNRT_NOTICES} RENAME ${name} COMPONENT runtime)
endforeach()

install(DIRECTORY interfaces/kits/c/ DESTINATION include
  COMPONENT development FILES_MATCHING PATTERN *.h)

# The libraries' interface is plain C, so a user's build needs no other package.
install(EXPORT nnrt NAMESPACE nnrt:: FILE nnrtConfig.cmake
  DESTINATION lib/cmake/nnrt COMPONENT development)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(nnrtConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/nnrtConfigVersion.cmake
  DESTINATION lib/cmake/nnrt COMPONENT development)

function(nnrt_install_pkg_config name libraries)
  file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..
includedir=${prefix}/include
libdir=${prefix}/lib

Name: @name@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} @libraries@
]])
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig
    COMPONENT development)
endfunction()
nnrt_install_pkg_config(nnrt "-lneural_network_runtime -lneural_network_core")
nnrt_install_pkg_config(nnrt-core -lneural_network_core)
nnrt_install_pkg_config(nnrt-lite "-lmindspore_lite_ndk -lneural_network_core")

# CPack's settings are global, and a parent project has its own.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The nnrt project")
  set(CPACK_PACKAGE_DESCRIPTION
    "The OH_NN and OH_AI C APIs with a tuned CPU device and an ONNX importer:
libraries, headers, drivers and the nnrt command.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan1)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
