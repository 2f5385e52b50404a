add_executable(example_xor xor.c)
nnrt_configure(example_xor)
target_link_libraries(example_xor PRIVATE neural_network_runtime)
add_test(NAME example_xor COMMAND example_xor)

add_executable(example_classify_async classify_async.c)
nnrt_configure(example_classify_async)
target_link_libraries(example_classify_async PRIVATE
  nnrt::core Threads::Threads)

add_executable(example_classify_image classify_image.c)
nnrt_configure(example_classify_image)
target_link_libraries(example_classify_image PRIVATE nnrt::lite)

add_executable(example_answer answer.c)
nnrt_configure(example_answer)
target_link_libraries(example_answer PRIVATE nnrt::core)

nnrt_add_driver(example_driver FOLDER ${PROJECT_BINARY_DIR}/examples/driver
  SOURCES driver/example_driver.c)
