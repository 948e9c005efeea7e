# What `cmake --install` and `cpack` put in place.
include(CMakePackageConfigHelpers)

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/spillpoint)
install(TARGETS spillpoint EXPORT spillpoint-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/spillpoint TYPE INCLUDE)
install(EXPORT spillpoint-targets NAMESPACE spillpoint:: DESTINATION ${config})
# Every later release keeps what an earlier one offered.
write_basic_package_version_file(spillpoint-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES packaging/spillpoint-config.cmake
  ${PROJECT_BINARY_DIR}/spillpoint-config-version.cmake DESTINATION ${config})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/third-party-notices.txt TYPE DOC)

if(NOT SPILLPOINT_COMMAND)
  return()
endif()

install(TARGETS spillpoint_command)
if(TARGET spillpoint_raster)
  # A GDAL outside the system's folders must still be found after the install.
  set_target_properties(spillpoint_raster spillpoint_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS spillpoint_raster DESTINATION ${CMAKE_INSTALL_LIBDIR}/spillpoint OPTIONAL)
endif()
install(FILES packaging/spillpoint.bash RENAME spillpoint
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

# The man page is made whenever the command is, so an install can follow any build of that.
add_custom_command(TARGET spillpoint_command POST_BUILD BYPRODUCTS spillpoint.1
  COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:spillpoint_command> -Dversion=${PROJECT_VERSION}
    -P ${CMAKE_CURRENT_LIST_DIR}/man-page.cmake)
set_property(TARGET spillpoint_command PROPERTY LINK_DEPENDS
  ${CMAKE_CURRENT_LIST_DIR}/man-page.cmake ${CMAKE_CURRENT_LIST_DIR}/spillpoint.1.in)
install(FILES ${PROJECT_BINARY_DIR}/spillpoint.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Spillpoint project")
set(CPACK_PACKAGE_DESCRIPTION "The spillpoint command, and the C++ library with its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
