cmake_minimum_required(VERSION 3.25)
project(traygrid VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/settings.cmake)
include(cmake/embed.cmake)

add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(worker)
add_subdirectory(cli)
add_subdirectory(deploy)

if(LINUX)
  add_subdirectory(master)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
