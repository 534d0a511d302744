# The package that a plug-in finds with find_package(Traygrid). It gives the function traygrid_plugin.

file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} TRAYGRID_INCLUDE_DIR)
cmake_path(SET TRAYGRID_INCLUDE_DIR NORMALIZE ${TRAYGRID_INCLUDE_DIR}/../../../include)
set(TRAYGRID_PORTABLE_HEADER ${TRAYGRID_INCLUDE_DIR}/traygrid/portable.h)

if(NOT TARGET Traygrid::plugin)
  add_library(Traygrid::plugin INTERFACE IMPORTED)
  target_include_directories(Traygrid::plugin INTERFACE ${TRAYGRID_INCLUDE_DIR})
  target_compile_features(Traygrid::plugin INTERFACE cxx_std_20)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gpu.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/plugin.cmake)
