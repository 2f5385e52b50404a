find_package(GTest REQUIRED)

add_executable(nnrt_unittest)
nnrt_configure(nnrt_unittest)
nnrt_precompile_headers(nnrt_unittest <gmock/gmock.h> <gtest/gtest.h>)
nnrt_add_sources(nnrt_unittest
  test/unittest/graph
  test/unittest/ops
  test/unittest/device
  test/unittest/frameworks/compiler)
# Unoptimised tests build several times faster; what they test is optimised.
target_compile_options(nnrt_unittest PRIVATE -O0)
target_link_libraries(nnrt_unittest PRIVATE nnrt_internal GTest::gmock_main)
nnrt_add_sources(nnrt_unittest test/unittest/tools)
target_link_libraries(nnrt_unittest PRIVATE nnrt_cli)
add_test(NAME unittest COMMAND nnrt_unittest --gtest_brief=1)

# docs/operators.md is generated: the target rewrites it, and the test fails
# while it is stale.
add_executable(nnrt_operator_docs docs/operator_docs.cc)
nnrt_configure(nnrt_operator_docs)
target_compile_options(nnrt_operator_docs PRIVATE -O0)
target_link_libraries(nnrt_operator_docs PRIVATE nnrt_internal)
set(operator_docs $<TARGET_FILE:nnrt_operator_docs>
  interfaces/kits/c/neural_network_runtime/neural_network_runtime_type.h)
add_custom_target(operator_docs
  COMMAND ${operator_docs} > docs/operators.md
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME operator_docs
  COMMAND sh -c "\"$0\" \"$1\" | diff -u docs/operators.md -" ${operator_docs}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# A program of its own, because it replaces operator new and the device list.
add_executable(nnrt_api_test)
nnrt_configure(nnrt_api_test)
nnrt_replaces_new(nnrt_api_test)
nnrt_precompile_headers(nnrt_api_test <gmock/gmock.h> <gtest/gtest.h>)
nnrt_add_sources(nnrt_api_test
  test/unittest/frameworks/capi
  test/unittest/frameworks/runtime)
target_compile_options(nnrt_api_test PRIVATE -O0)
target_compile_definitions(nnrt_api_test PRIVATE
  NNRT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(nnrt_api_test PRIVATE
  nnrt_forwarders nnrt_lite_api nnrt_internal GTest::gmock_main)
add_test(NAME api COMMAND nnrt_api_test --gtest_brief=1)
if(NNRT_ASAN)
  # As C apps may, these pass any int for an enum.
  set_property(SOURCE
    unittest/frameworks/capi/app.cc
    unittest/frameworks/capi/compilation_test.cc
    unittest/frameworks/capi/model_test.cc
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=enum)
endif()

add_subdirectory(drivers)

# Soaks the shared libraries and fails their allocations, for test_stress.py.
add_executable(nnrt_stress)
nnrt_configure(nnrt_stress)
nnrt_add_sources(nnrt_stress test/stress)
target_include_directories(nnrt_stress PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(nnrt_stress PRIVATE neural_network_runtime)

# The test is a quick run; --graphs makes it a long one.
add_executable(nnrt_random_graphs)
nnrt_configure(nnrt_random_graphs)
nnrt_add_sources(nnrt_random_graphs test/random_graphs)
target_compile_options(nnrt_random_graphs PRIVATE -O0)
set_property(SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/random_graphs/sketch.cc APPEND
  PROPERTY COMPILE_OPTIONS -O1)
target_link_libraries(nnrt_random_graphs PRIVATE nnrt_internal)
add_test(NAME random_graphs COMMAND nnrt_random_graphs)

add_subdirectory(fuzz)
