# The package that a plug-in finds with find_package(Traygrid). It gives the function traygrid_plugin, and with
# COMPONENTS readers also the target Traygrid::readers.

file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} TRAYGRID_INCLUDE_DIR)
cmake_path(SET TRAYGRID_INCLUDE_DIR NORMALIZE ${TRAYGRID_INCLUDE_DIR}/../../../include)
set(TRAYGRID_PORTABLE_HEADER ${TRAYGRID_INCLUDE_DIR}/traygrid/portable.h)

if(NOT TARGET Traygrid::plugin)
  add_library(Traygrid::plugin INTERFACE IMPORTED)
  target_include_directories(Traygrid::plugin INTERFACE ${TRAYGRID_INCLUDE_DIR})
  target_compile_features(Traygrid::plugin INTERFACE cxx_std_20)
endif()

if("readers" IN_LIST Traygrid_FIND_COMPONENTS AND NOT TARGET Traygrid::readers)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(traygrid_needs REQUIRED IMPORTED_TARGET fmt hdf5 libhwy libtiff-4 libzstd zlib)
  add_library(Traygrid::readers INTERFACE IMPORTED)
  foreach(part molecules formats base)
    target_link_libraries(Traygrid::readers INTERFACE ${CMAKE_CURRENT_LIST_DIR}/libtraygrid_${part}.a)
  endforeach()
  target_link_libraries(Traygrid::readers INTERFACE PkgConfig::traygrid_needs)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gpu.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/plugin.cmake)
