find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

if(SPILLPOINT_WHEEL)
  # One binary serves Python 3.11 and later only if nanobind's own part is a package apart.
  set(stable_abi BACKEND_MODULE nanobind_backend)
  install(TARGETS spillpoint_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  install(TARGETS spillpoint_raster DESTINATION ${SKBUILD_DATA_DIR}/lib/spillpoint COMPONENT python)
endif()
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${stable_abi}
  bindings/module.cpp bindings/profiles.cpp bindings/records.cpp bindings/shapes.cpp
  bindings/terrains.cpp)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(_core PRIVATE SPILLPOINT_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES UNITY_BUILD ${SPILLPOINT_UNITY})
target_link_libraries(_core PRIVATE spillpoint)
install(TARGETS _core DESTINATION spillpoint COMPONENT python EXCLUDE_FROM_ALL)

# With this folder on PYTHONPATH, the tests import the package as it is being edited.
set(package ${CMAKE_CURRENT_BINARY_DIR}/spillpoint)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/spillpoint
  spillpoint/*.py spillpoint/*.cu)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/spillpoint/${module} ${package}/${module}
    SYMBOLIC COPY_ON_ERROR)
endforeach()
