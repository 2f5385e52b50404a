# nnrt_add_driver(TARGET [ON_REQUEST] [HARDWARE PATTERN...] [FOLDER PATH]
#                 [SOURCES FILE...])
#
# Builds TARGET.so, which exports only NNRT_GetDriver. It ships in the driver
# folder, unless it is given another FOLDER, as a test's driver is.
#
# An app that lists its devices starts each driver, to ask for them. With
# HARDWARE it starts this one only where a file matches one of the patterns, and
# with ON_REQUEST never. NNRT_DEVICES and --device find its devices either way.
function(nnrt_add_driver target)
  cmake_parse_arguments(PARSE_ARGV 1 arg ON_REQUEST FOLDER "HARDWARE;SOURCES")
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/driver_exports.map)
  add_library(${target} MODULE ${arg_SOURCES})
  nnrt_configure(${target})
  target_link_libraries(${target} PRIVATE nnrt_headers)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},--as-needed)
  set_target_properties(${target} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  if(arg_FOLDER)
    set_property(TARGET ${target} PROPERTY
      LIBRARY_OUTPUT_DIRECTORY ${arg_FOLDER})
    return()
  endif()

  set(folder lib/nnrt/drivers)
  set_property(TARGET ${target} PROPERTY
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  nnrt_ship(${target})
  if(arg_ON_REQUEST OR arg_HARDWARE)
    set(hardware ${PROJECT_BINARY_DIR}/${folder}/${target}.hardware)
    list(JOIN arg_HARDWARE "\n" patterns)
    file(GENERATE OUTPUT ${hardware} CONTENT "${patterns}\n")
    if(NNRT_INSTALL)
      install(FILES ${hardware} DESTINATION ${folder} COMPONENT runtime)
    endif()
  endif()
endfunction()
