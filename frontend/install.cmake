# Installs the C++ package: the shared library, the public headers, and what find_package(cinn)
# reads. It is the component `cpp`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The whole public API. A header that is not listed here is private, and may change at any time.
set(public_headers
    cinn/common/dtype.h
    cinn/common/error.h
    cinn/common/limits.h
    cinn/common/scalar.h
    cinn/common/target.h
    cinn/common/tensor_type.h
    cinn/graph/attribute.h
    cinn/graph/instruction.h
    cinn/graph/program.h
    cinn/graph/variable.h
    cinn/runtime/executable.h
    cinn/runtime/random_seed.h
    cinn/runtime/stream.h
    cinn/runtime/tensor.h
    cinn/runtime/threads.h
    frontend/compile.h
    frontend/computation.h
    frontend/devices.h
    frontend/net_builder.h
    frontend/operators.h
    frontend/passes.h
    frontend/saving.h)

foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cinn/${folder} COMPONENT cpp)
endforeach()
install(FILES frontend/cinn.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cinn COMPONENT cpp)

# Before 1.0, each minor version may change the binary interface.
set_target_properties(cinn PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
install(TARGETS cinn EXPORT cinn COMPONENT cpp INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# The library needs no other package, so its exported target is the whole configuration.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cinn)
install(EXPORT cinn NAMESPACE cinn:: FILE cinnTargets.cmake DESTINATION ${package_folder}
        COMPONENT cpp)
file(CONFIGURE OUTPUT cinnConfig.cmake @ONLY
     CONTENT "include(\${CMAKE_CURRENT_LIST_DIR}/cinnTargets.cmake)\n")
write_basic_package_version_file(cinnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/cinnConfig.cmake ${PROJECT_BINARY_DIR}/cinnConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT cpp)
