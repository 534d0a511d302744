# What loads and runs a plug-in.
traygrid_library(traygrid_plugin_host gpu_kernels.cpp host.cpp instance.cpp library.cpp)
target_link_libraries(traygrid_plugin_host PUBLIC traygrid_devices)

# What a plug-in is built with: the headers and the CMake package. The build folder gets them as an installation does.
include(CMakePackageConfigHelpers)
set(headers ${PROJECT_BINARY_DIR}/include/traygrid)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/Traygrid)
foreach(file include/traygrid/plugin.h include/traygrid/plugin.hpp include/traygrid/step.hpp ../devices/gpu/portable.h)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${headers}/${name} COPYONLY)
endforeach()
foreach(file TraygridConfig embed gpu plugin)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${file}.cmake ${package}/${file}.cmake COPYONLY)
endforeach()
write_basic_package_version_file(${package}/TraygridConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${headers} DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)

# The same for the plug-ins that the tests build in this tree.
add_library(traygrid_plugin_headers INTERFACE)
target_include_directories(traygrid_plugin_headers INTERFACE include)
add_library(Traygrid::plugin ALIAS traygrid_plugin_headers)
include(${PROJECT_SOURCE_DIR}/cmake/plugin.cmake)
