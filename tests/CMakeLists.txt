include(${PROJECT_SOURCE_DIR}/third_party/googletest.cmake)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cc)
list(FILTER test_sources EXCLUDE REGEX "/tests/emulator/[^/]*$")
add_executable(cinn_tests ${test_sources})
target_link_libraries(cinn_tests PRIVATE cinn::cinn GTest::gmock_main)
# Optimising GoogleTest's macros takes longer than running the tests.
target_compile_options(cinn_tests PRIVATE -O0)
add_test(NAME cinn_tests COMMAND cinn_tests --gtest_filter=-Cuda*)
if(CINN_WITH_CUDA)
  add_test(NAME cinn_cuda_tests COMMAND cinn_tests --gtest_filter=Cuda*)
  set_tests_properties(cinn_cuda_tests PROPERTIES ENVIRONMENT
                       "CINN_CUDA_DRIVER=$<TARGET_FILE:cinn_emulator>;CINN_EMULATOR_DEVICES=2")
endif()
# Tests compile what they test, and leave the user's disk cache alone.
get_directory_property(all_tests TESTS)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT CINN_CACHE_MB=0)
