cmake_minimum_required(VERSION 3.25)
project(cinn VERSION 0.1.0 LANGUAGES C CXX)

option(CINN_BUILD_PYTHON "Build the Python extension module" OFF)
option(CINN_BUILD_TESTS "Build the C++ tests" OFF)
option(CINN_WITH_LLVM "Build the host backend, which needs LLVM" ON)
option(CINN_WITH_CUDA "Build the CUDA backend, which needs nothing until it runs" ON)
option(CINN_BATCHES "Compile several source files at a time, which is quicker from cold" ON)
option(CINN_WERROR "Treat compiler warnings as errors" OFF)
option(CINN_BUILD_EMULATOR "Build the CUDA driver's stand-in, even without the C++ tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${CINN_WERROR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
                    -fno-semantic-interposition)

find_package(Threads REQUIRED)

# frontend/ installs as cinn/frontend/. The link gives it that name in the build tree too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/cinn)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/frontend ${PROJECT_BINARY_DIR}/include/cinn/frontend SYMBOLIC)
add_library(cinn_headers INTERFACE)
target_include_directories(cinn_headers INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include)

# Most of a file's compile time goes to templates that all files share, so they are compiled in
# batches. A batch takes one file from each namespace, and their private names cannot meet.
function(cinn_add_to_batches)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(cinn_compiler PRIVATE ${sources})
  set(batch 0)
  foreach(source IN LISTS sources)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP batch${batch})
    math(EXPR batch "${batch} + 1")
  endforeach()
endfunction()

add_library(cinn_compiler OBJECT)
set_target_properties(cinn_compiler PROPERTIES UNITY_BUILD ${CINN_BATCHES} UNITY_BUILD_MODE GROUP)
foreach(folder IN ITEMS autodiff fusion ir lower ops passes prim saving schedule)
  cinn_add_to_batches(cinn/${folder}/*.cc)
endforeach()
# Last in each batch, since their namespace encloses the others.
cinn_add_to_batches(cinn/common/*.cc cinn/compile/*.cc cinn/graph/*.cc cinn/index/*.cc
                    cinn/runtime/*.cc frontend/*.cc)
target_link_libraries(cinn_compiler PUBLIC cinn_headers Threads::Threads)
set_source_files_properties(frontend/backends.cc PROPERTIES COMPILE_DEFINITIONS
  "CINN_WITH_LLVM=$<BOOL:${CINN_WITH_LLVM}>;CINN_WITH_CUDA=$<BOOL:${CINN_WITH_CUDA}>")

set(cinn_backends)
if(CINN_WITH_LLVM)
  include(third_party/llvm.cmake)
  file(GLOB_RECURSE llvm_backend_sources CONFIGURE_DEPENDS backends/llvm/*.cc)
  add_library(cinn_llvm_backend OBJECT ${llvm_backend_sources})
  target_link_libraries(cinn_llvm_backend PRIVATE cinn_headers cinn_llvm)
  list(APPEND cinn_backends cinn_llvm_backend)
endif()
if(CINN_WITH_CUDA)
  file(GLOB_RECURSE cuda_backend_sources CONFIGURE_DEPENDS backends/cuda/*.cc)
  add_library(cinn_cuda_backend OBJECT ${cuda_backend_sources})
  target_link_libraries(cinn_cuda_backend PRIVATE cinn_headers ${CMAKE_DL_LIBS})
  list(APPEND cinn_backends cinn_cuda_backend)
endif()

# Links the whole compiler into `target`, and exports only what `version_script` lists. LLVM stays
# hidden, so the process can hold another copy of it. The disk cache tells builds apart by their id.
function(cinn_link_compiler target version_script)
  target_link_libraries(${target} PRIVATE cinn_compiler ${cinn_backends})
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script}
                      LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--build-id=sha1)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${version_script})
  # Its threads run until the process ends, so it is never unloaded and destroys nothing static.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit)
endfunction()

add_library(cinn SHARED)
add_library(cinn::cinn ALIAS cinn)
cinn_link_compiler(cinn ${PROJECT_SOURCE_DIR}/frontend/exports.map)
target_link_libraries(cinn PUBLIC $<BUILD_INTERFACE:cinn_headers>)
target_compile_features(cinn PUBLIC cxx_std_20)
include(frontend/install.cmake)

if(CINN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(CINN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CINN_BUILD_TESTS OR CINN_BUILD_EMULATOR)
  add_subdirectory(tests/emulator)
endif()
