# The tests' stand-in for the CUDA driver. It needs neither LLVM nor GoogleTest, and is never
# installed. NVRTC opens libcuda.so.1 itself, so this must not have that name.
file(GLOB emulator_sources CONFIGURE_DEPENDS *.cc)
add_library(cinn_emulator MODULE ${emulator_sources})
target_link_libraries(cinn_emulator PRIVATE cinn_headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cinn_emulator PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_property(SOURCE host_compiler.cc PROPERTY COMPILE_DEFINITIONS
             CINN_HOST_COMPILER="${CMAKE_CXX_COMPILER}" CINN_SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
set_property(SOURCE settings.cc PROPERTY COMPILE_DEFINITIONS
             CINN_EMULATOR_DEFAULT_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
