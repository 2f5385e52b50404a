# Built only when asked for by name.
find_package(benchmark REQUIRED)

add_executable(nnrt_api_overhead api_overhead.cc)
nnrt_configure(nnrt_api_overhead)
target_link_libraries(nnrt_api_overhead PRIVATE
  neural_network_runtime benchmark::benchmark_main)
