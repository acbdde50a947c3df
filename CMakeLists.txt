cmake_minimum_required(VERSION 3.20)
project(cpaimon VERSION 0.1.0 LANGUAGES C)

option(CPAIMON_BUILD_TESTS "Build the C tests, which need cmocka" OFF)
option(CPAIMON_WERROR "Make warnings errors" OFF)
set(CPAIMON_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

foreach(part cli python examples)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
include(cmake/Install.cmake OPTIONAL)

if(CPAIMON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
