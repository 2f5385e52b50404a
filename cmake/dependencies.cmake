find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(hwy REQUIRED)
find_package(Protobuf REQUIRED)
find_library(NNRT_CPUINFO_LIBRARY cpuinfo REQUIRED)
find_path(NNRT_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# A parent project chooses its own launcher.
find_program(NNRT_CCACHE ccache)
if(NNRT_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # These settings let clones share results, precompiled headers included.
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${NNRT_CCACHE})
endif()
