# Stops unless the search behind each of the variables succeeded, and gives the
# command that installs all that a build needs.
function(nnrt_require)
  set(missing "")
  foreach(variable IN LISTS ARGN)
    if(NOT ${variable})
      string(REGEX REPLACE "^NNRT_|_FOUND$" "" name ${variable})
      list(APPEND missing ${name})
    endif()
  endforeach()
  if(NOT missing)
    return()
  endif()
  file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/packages.txt packages)
  if(NNRT_BUILD_PYTHON)
    list(APPEND packages python3-dev)
  endif()
  list(JOIN missing ", " missing)
  list(JOIN packages " " packages)
  # CMake does not wrap a line that is indented.
  message(FATAL_ERROR "nnrt cannot be built without ${missing}. "
    "On Debian or Ubuntu, run:\n"
    "  sudo apt-get update && sudo apt-get install ${packages}")
endfunction()

# Without a compiler, project() would stop first, and name no package.
if(NOT (CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR DEFINED ENV{CXX}))
  find_program(NNRT_COMPILER NAMES c++ g++ clang++ NO_CACHE)
  nnrt_require(NNRT_COMPILER)
endif()
