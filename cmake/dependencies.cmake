find_package(Threads REQUIRED)
find_package(absl QUIET)
find_package(hwy QUIET)
find_package(Protobuf QUIET)
find_package(nlohmann_json QUIET)
find_library(NNRT_PCRE2_LIBRARY pcre2-8)
find_library(NNRT_UTF8PROC_LIBRARY utf8proc)
find_library(NNRT_CPUINFO_LIBRARY cpuinfo)
find_path(NNRT_XXHASH_INCLUDE_DIR xxhash.h)
find_path(NNRT_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
find_program(NNRT_FLATC flatc)
find_path(NNRT_FP16_INCLUDE_DIR fp16.h)
nnrt_require(absl_FOUND hwy_FOUND Protobuf_FOUND Protobuf_PROTOC_EXECUTABLE
  nlohmann_json_FOUND NNRT_PCRE2_LIBRARY NNRT_UTF8PROC_LIBRARY
  NNRT_CPUINFO_LIBRARY NNRT_XXHASH_INCLUDE_DIR NNRT_FP16_INCLUDE_DIR
  NNRT_FLATBUFFERS_INCLUDE_DIR NNRT_FLATC)

# A parent project chooses its own launcher.
find_program(NNRT_CCACHE ccache)
if(NNRT_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # These settings let clones share results, precompiled headers included.
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${NNRT_CCACHE})
endif()
