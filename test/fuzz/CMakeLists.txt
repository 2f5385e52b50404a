# The fuzz targets, as one program. Other builds only list its sources for lint.
add_executable(nnrt_fuzz)
nnrt_configure(nnrt_fuzz)
nnrt_replaces_new(nnrt_fuzz)
nnrt_add_sources(nnrt_fuzz test/fuzz)
target_sources(nnrt_fuzz PRIVATE ../drivers/faulty_driver.c)
set_source_files_properties(../drivers/faulty_driver.c PROPERTIES
  COMPILE_DEFINITIONS _GNU_SOURCE SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(nnrt_fuzz PRIVATE
  nnrt_cli nnrt_driver_service nnrt_forwarders nnrt_renamed_example)
if(NNRT_ASAN)
  nnrt_precompile_headers(nnrt_fuzz)
  # As C apps may, it passes any int for an enum.
  target_compile_options(nnrt_fuzz PRIVATE -O0 -fno-sanitize=enum)
  target_link_options(nnrt_fuzz PRIVATE -fsanitize=fuzzer)
else()
  set_target_properties(nnrt_fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
