if(WIN32)
  add_library(traygrid_sandbox INTERFACE)
  target_link_libraries(traygrid_sandbox INTERFACE traygrid_system)
  return()
endif()

pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)

traygrid_library(traygrid_sandbox
  blobs_linux.cpp
  courtesy_linux.cpp
  landlock_linux.cpp
  namespaces_linux.cpp
  sandbox_linux.cpp
  seccomp_linux.cpp
  usage_linux.cpp
  view_linux.cpp)
target_link_libraries(traygrid_sandbox PUBLIC traygrid_system PRIVATE PkgConfig::SECCOMP)
