# Built only when asked for by name.
find_package(benchmark REQUIRED)

add_executable(nnrt_api_overhead api_overhead.cc)
nnrt_configure(nnrt_api_overhead)
target_link_libraries(nnrt_api_overhead PRIVATE
  neural_network_runtime benchmark::benchmark_main)
target_include_directories(nnrt_api_overhead PRIVATE ${PROJECT_SOURCE_DIR})

add_executable(nnrt_graph_growth graph_growth.cc)
nnrt_configure(nnrt_graph_growth)
target_link_libraries(nnrt_graph_growth PRIVATE nnrt_forwarders nnrt_internal)

# Built on demand by the benchmark, for the machine that it measures.
add_executable(machine_peaks machine_peaks.cc)
nnrt_configure(machine_peaks)
target_compile_options(machine_peaks PRIVATE
  -O2 -march=native -ffp-contract=fast)
target_link_libraries(machine_peaks PRIVATE Threads::Threads)

add_executable(nnrt_driver_overhead driver_overhead.cc)
nnrt_configure(nnrt_driver_overhead)
target_compile_definitions(nnrt_driver_overhead PRIVATE
  NNRT_TEST_DRIVERS="$<TARGET_FILE_DIR:faulty_driver>")
target_link_libraries(nnrt_driver_overhead PRIVATE neural_network_runtime)
target_include_directories(nnrt_driver_overhead PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(nnrt_driver_overhead faulty_driver nnrt-driver-host)
