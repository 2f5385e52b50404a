find_package(GTest REQUIRED)

add_executable(nnrt_unittest)
nnrt_configure(nnrt_unittest)
nnrt_precompile_headers(nnrt_unittest <gmock/gmock.h> <gtest/gtest.h>)
nnrt_add_sources(nnrt_unittest
  test/unittest/graph
  test/unittest/ops)
# Unoptimised tests build several times faster; what they test is optimised.
target_compile_options(nnrt_unittest PRIVATE -O0)
target_link_libraries(nnrt_unittest PRIVATE nnrt_internal GTest::gmock_main)
add_test(NAME unittest COMMAND nnrt_unittest --gtest_brief=1)
