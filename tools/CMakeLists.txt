find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)
find_path(NNRT_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
find_library(NNRT_STB_LIBRARY stb)
find_library(NNRT_MINIZIP_LIBRARY minizip)
nnrt_require(CLI11_FOUND nlohmann_json_FOUND NNRT_STB_INCLUDE_DIR
  NNRT_STB_LIBRARY NNRT_MINIZIP_LIBRARY)

# Adds the definition of `function`, which gives the files' names and bytes.
function(nnrt_embed_files target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    cmake_path(GET path FILENAME name)
    file(SIZE ${path} size)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
    string(APPEND entries "{\"${name}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "tools/nnrt/inputs/digits.h"
namespace nnrt::cli {
absl::Span<const EmbeddedFile> @function@() {
  static constexpr EmbeddedFile kFiles[] = {@entries@};
  return kFiles;
}
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()

# All of the command but its main function, so that tests can link it.
add_library(nnrt_cli STATIC)
nnrt_configure(nnrt_cli)
nnrt_precompile_headers(nnrt_cli)
nnrt_add_sources(nnrt_cli tools/nnrt)
set(digits ${PROJECT_SOURCE_DIR}/models/digits)
file(GLOB samples ${digits}/sample_*.png)
nnrt_embed_files(nnrt_cli DigitModelFiles ${digits}/digits.onnx)
nnrt_embed_files(nnrt_cli DigitSampleFiles ${samples})
target_include_directories(nnrt_cli SYSTEM PRIVATE ${NNRT_STB_INCLUDE_DIR})
target_link_libraries(nnrt_cli
  PUBLIC nnrt_internal
  PRIVATE absl::str_format nlohmann_json::nlohmann_json ${NNRT_STB_LIBRARY}
    ${NNRT_MINIZIP_LIBRARY})

add_executable(nnrt nnrt/main.cc)
nnrt_configure(nnrt)
target_compile_definitions(nnrt PRIVATE NNRT_VERSION="${PROJECT_VERSION}")
target_link_libraries(nnrt PRIVATE nnrt_cli CLI11::CLI11)
nnrt_ship(nnrt)

# Optimising CLI11 and JSON takes long and gains nothing.
set_source_files_properties(nnrt/main.cc nnrt/json.cc PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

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
