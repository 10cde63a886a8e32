include(${PROJECT_SOURCE_DIR}/third_party/python.cmake)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cc)
Python_add_library(_core MODULE WITH_SOABI ${binding_sources})
cinn_link_compiler(_core ${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map)
target_link_libraries(_core PRIVATE pybind11::headers Python::NumPy)
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_source_files_properties(bindings/module.cc PROPERTIES COMPILE_DEFINITIONS
                            CINN_VERSION="${PROJECT_VERSION}")

# pybind11's templates are slow to compile and to optimise, and only these files run when an
# Executable is called. The others are compiled in batches.
target_compile_options(_core PRIVATE -O1)
set_target_properties(_core PROPERTIES UNITY_BUILD ${CINN_BATCHES} UNITY_BUILD_BATCH_SIZE 6)
list(FILTER binding_sources INCLUDE REGEX "/(arrays|dlpack_import|executable|inputs)\\.cc$")
set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O2)

# Only a wheel asks for this component.
install(TARGETS _core LIBRARY DESTINATION cinn COMPONENT python EXCLUDE_FROM_ALL)
