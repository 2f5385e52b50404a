# The example driver, for programs that put something of their own around it.
add_library(nnrt_renamed_example OBJECT
  ${PROJECT_SOURCE_DIR}/examples/driver/example_driver.c)
nnrt_configure(nnrt_renamed_example)
target_compile_definitions(nnrt_renamed_example PRIVATE
  NNRT_GetDriver=ExampleDriver)
target_link_libraries(nnrt_renamed_example PRIVATE nnrt_headers)

nnrt_add_driver(faulty_driver FOLDER ${PROJECT_BINARY_DIR}/test/drivers
  SOURCES faulty_driver.c)
target_compile_definitions(faulty_driver PRIVATE _GNU_SOURCE)
target_link_libraries(faulty_driver PRIVATE nnrt_renamed_example)

add_executable(nnrt_driver_messages_test messages_test.cc)
nnrt_configure(nnrt_driver_messages_test)
target_compile_options(nnrt_driver_messages_test PRIVATE -O0)
target_link_libraries(nnrt_driver_messages_test PRIVATE
  nnrt_driver_service nnrt_renamed_example GTest::gmock_main)
add_test(NAME driver_messages COMMAND nnrt_driver_messages_test --gtest_brief=1)

add_executable(nnrt_driver_layout_test layout_test.c)
nnrt_configure(nnrt_driver_layout_test)
target_link_libraries(nnrt_driver_layout_test PRIVATE nnrt_headers)
add_test(NAME driver_layout COMMAND nnrt_driver_layout_test)

if(TARGET nnrt_vulkan)
  find_library(NNRT_VULKAN_LOADER libvulkan.so.1 REQUIRED)
  add_library(nnrt_vulkan_loader MODULE vulkan_loader.cc)
  nnrt_configure(nnrt_vulkan_loader)
  target_compile_definitions(nnrt_vulkan_loader PRIVATE
    VK_NO_PROTOTYPES NNRT_REAL_LOADER="${NNRT_VULKAN_LOADER}")
  set_target_properties(nnrt_vulkan_loader PROPERTIES
    OUTPUT_NAME vulkan SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/vulkan)
endif()
