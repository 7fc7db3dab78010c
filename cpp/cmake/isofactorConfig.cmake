# The core is a static library, so whoever links it also links what it calls.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(LAPACK)

include("${CMAKE_CURRENT_LIST_DIR}/isofactorTargets.cmake")
