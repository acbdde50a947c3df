# The command links the library statically, so that it starts in a millisecond.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.c)
add_executable(cpaimon_cli ${cli_sources})
target_include_directories(cpaimon_cli PRIVATE .)
target_link_libraries(cpaimon_cli PRIVATE cpaimon_static)
set_target_properties(cpaimon_cli PROPERTIES OUTPUT_NAME cpaimon)
