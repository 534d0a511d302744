traygrid_library(traygrid_sandbox
  account_linux.cpp
  account_windows.cpp
  blobs_linux.cpp
  container_windows.cpp
  cores.cpp
  cores_linux.cpp
  cores_windows.cpp
  courtesy_linux.cpp
  enclosure_windows.cpp
  keys_windows.cpp
  landlock_linux.cpp
  namespaces_linux.cpp
  pipe_names_windows.cpp
  private_files_linux.cpp
  private_files_windows.cpp
  process_limit_linux.cpp
  process_limit_windows.cpp
  remedy_linux.cpp
  remedy_windows.cpp
  sandbox_linux.cpp
  sandbox_windows.cpp
  seccomp_linux.cpp
  shortcut_linux.cpp
  shortcut_windows.cpp
  usage_linux.cpp
  view_linux.cpp)
target_link_libraries(traygrid_sandbox PUBLIC traygrid_machine)

if(LINUX)
  pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
  target_link_libraries(traygrid_sandbox PRIVATE PkgConfig::SECCOMP)
else()
  target_link_libraries(traygrid_sandbox PRIVATE userenv)
endif()
