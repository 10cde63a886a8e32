include(${PROJECT_SOURCE_DIR}/third_party/googletest.cmake)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cc)
list(FILTER test_sources EXCLUDE REGEX "/tests/emulator/[^/]*$")
add_executable(cinn_tests ${test_sources})
target_link_libraries(cinn_tests PRIVATE cinn::cinn GTest::gmock_main)
# Optimising GoogleTest's macros takes longer than running the tests.
target_compile_options(cinn_tests PRIVATE -O0)
add_test(NAME cinn_tests COMMAND cinn_tests)
