# The core alone, on a linked BLAS, and its CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(BLA_SIZEOF_INTEGER 4)
find_package(LAPACK REQUIRED)
target_link_libraries(isofactor_core PRIVATE LAPACK::LAPACK)
set_source_files_properties(cpp/src/support/blas.cpp PROPERTIES
  COMPILE_DEFINITIONS ISOFACTOR_LINKED_BLAS)

install(TARGETS isofactor_core EXPORT isofactor INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# The other headers are private.
install(FILES cpp/include/isofactor/embed.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/isofactor)
install(FILES cpp/include/isofactor/support/errors.hpp
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/isofactor/support)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/isofactor)
install(EXPORT isofactor NAMESPACE isofactor:: FILE isofactorTargets.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(isofactorConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cpp/cmake/isofactorConfig.cmake ${PROJECT_BINARY_DIR}/isofactorConfigVersion.cmake
  DESTINATION ${package_folder})
