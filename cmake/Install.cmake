# What `cmake --install` lays out. Every path in it is relative, so the folder can be moved.

if(SKBUILD)
  install(TARGETS rushlight_command RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  return()
endif()

include(CMakePackageConfigHelpers)

install(TARGETS rushlight EXPORT rushlight)
if(TARGET rushlight_agent)
  install(TARGETS rushlight_agent EXPORT rushlight)
endif()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/rushlight" TYPE INCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)

if(TARGET rushlight_command)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET rushlight_command PROPERTY INSTALL_RPATH
               "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${bin_to_lib}")
  install(TARGETS rushlight_command)
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/rushlight")
install(EXPORT rushlight NAMESPACE rushlight:: FILE rushlight-config.cmake
        DESTINATION "${package_dir}")
write_basic_package_version_file(rushlight-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/rushlight-config-version.cmake" DESTINATION "${package_dir}")

file(RELATIVE_PATH pc_to_include
     "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/rushlight.pc.in" rushlight.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/rushlight.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
