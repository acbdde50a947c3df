# Builds with the project, or by itself against an installed cpaimon.
cmake_minimum_required(VERSION 3.20)
project(cpaimon_examples LANGUAGES C)

if(TARGET cpaimon)
  add_library(cpaimon::cpaimon ALIAS cpaimon)
else()
  find_package(cpaimon REQUIRED)
endif()

add_executable(read_table read_table.c)
target_link_libraries(read_table PRIVATE cpaimon::cpaimon)
