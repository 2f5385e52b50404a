# All of the driver host but its main function, so that tests can link it.
add_library(nnrt_driver_service STATIC)
nnrt_configure(nnrt_driver_service)
nnrt_add_sources(nnrt_driver_service tools/driver_host)
target_link_libraries(nnrt_driver_service PUBLIC nnrt_internal)

add_executable(nnrt-driver-host driver_host/main.cc)
nnrt_configure(nnrt-driver-host)
target_link_libraries(nnrt-driver-host PRIVATE nnrt_driver_service)
set_property(TARGET nnrt-driver-host PROPERTY
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/nnrt)
nnrt_ship(nnrt-driver-host)

if(NOT NNRT_BUILD_COMMAND)
  return()
endif()

find_package(CLI11 QUIET)
find_package(JPEG QUIET)
find_package(PNG QUIET)
find_library(NNRT_WEBP_LIBRARY webp)
find_library(NNRT_WEBPDEMUX_LIBRARY webpdemux)
find_library(NNRT_EXIF_LIBRARY exif)
find_library(NNRT_MINIZIP_LIBRARY minizip)
find_library(NNRT_SNDFILE_LIBRARY sndfile)
find_library(NNRT_SPEEXDSP_LIBRARY speexdsp)
nnrt_require(CLI11_FOUND JPEG_FOUND PNG_FOUND
  NNRT_WEBP_LIBRARY NNRT_WEBPDEMUX_LIBRARY NNRT_EXIF_LIBRARY
  NNRT_MINIZIP_LIBRARY NNRT_SNDFILE_LIBRARY NNRT_SPEEXDSP_LIBRARY)

nnrt_read_list(digits models/digits/sources.txt)
list(TRANSFORM digits PREPEND ${PROJECT_SOURCE_DIR}/)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/nnrt/inputs/embed_digits.sh)
add_custom_command(OUTPUT digits.cc
  COMMAND sh ${embed} digits.cc ${digits}
  DEPENDS ${embed} ${digits}
  VERBATIM)

# All of the command but its main function, so that tests can link it.
add_library(nnrt_cli STATIC)
nnrt_configure(nnrt_cli)
nnrt_precompile_headers(nnrt_cli)
nnrt_add_sources(nnrt_cli tools/nnrt)
target_sources(nnrt_cli PRIVATE digits.cc)
target_link_libraries(nnrt_cli
  PUBLIC nnrt_internal
  PRIVATE absl::str_format JPEG::JPEG PNG::PNG
    ${NNRT_WEBPDEMUX_LIBRARY} ${NNRT_WEBP_LIBRARY} ${NNRT_EXIF_LIBRARY}
    ${NNRT_MINIZIP_LIBRARY} ${NNRT_SNDFILE_LIBRARY} ${NNRT_SPEEXDSP_LIBRARY})

add_executable(nnrt nnrt/main.cc)
nnrt_configure(nnrt)
target_compile_definitions(nnrt PRIVATE NNRT_VERSION="${PROJECT_VERSION}")
target_link_libraries(nnrt PRIVATE nnrt_cli CLI11::CLI11)
nnrt_ship(nnrt)

# CLI11 and JSON need no speed, and would be a sixth of the program.
set_source_files_properties(nnrt/main.cc nnrt/json.cc PROPERTIES
  COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)
