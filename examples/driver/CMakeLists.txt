# A project of its own, which needs only nnrt's installed headers.
cmake_minimum_required(VERSION 3.22)
project(example_driver C)

find_package(nnrt REQUIRED)

add_library(example MODULE example_driver.c)
target_link_libraries(example PRIVATE nnrt::headers)
set_target_properties(example PROPERTIES
  PREFIX ""
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden)
