# Each *_fuzzer.c is a libFuzzer target where the build is instrumented for that. Elsewhere it is a
# program that replays the files it is given.
add_library(fuzz_support STATIC data_file.c input_file.c)
target_link_libraries(fuzz_support PUBLIC test_support)
if(CPAIMON_SANITIZE MATCHES "fuzzer-no-link")
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE replay.c)
endif()

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzzer.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_support)
endforeach()
# This one's parser is the command's.
target_sources(key_text_fuzzer PRIVATE
  ../../cli/key_text.c ../../cli/support.c ../../cli/text.c ../../common/failure.c ../../common/trim.c)
target_include_directories(key_text_fuzzer PRIVATE ../../cli ../../common)
