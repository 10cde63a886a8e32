include(${PROJECT_SOURCE_DIR}/third_party/python.cmake)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cc)
Python_add_library(_core MODULE WITH_SOABI ${binding_sources})
cinn_link_compiler(_core ${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map)
target_link_libraries(_core PRIVATE pybind11::headers Python::NumPy)
set_target_properties(_core PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_source_files_properties(bindings/module.cc PROPERTIES COMPILE_DEFINITIONS
                            CINN_VERSION="${PROJECT_VERSION}")

# pybind11's templates are slow to optimise, and only these files run when an Executable is called.
list(FILTER binding_sources EXCLUDE REGEX "/(arrays|dlpack_import|executable|inputs)\\.cc$")
set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O1)

# Only a wheel asks for this component.
install(TARGETS _core LIBRARY DESTINATION cinn COMPONENT python EXCLUDE_FROM_ALL)
