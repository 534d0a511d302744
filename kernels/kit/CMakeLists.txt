# What a plug-in is built with: the headers, the readers of formats and the CMake package. The build folder gets them
# as an installation does.
include(CMakePackageConfigHelpers)
set(headers ${PROJECT_BINARY_DIR}/include/traygrid)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/Traygrid)

# A header's path loses its beginning, which is the same in the lines that include it.
set(beginning "(kernels/kit|kernels/devices/gpu|kernels|common)/")
file(GLOB public RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS *.h *.hpp ../formats/molecules/*.hpp)
list(FILTER public EXCLUDE REGEX built_in)
foreach(name envelope image_stack mrc mrc_header samples statistics tiff)
  list(APPEND public kernels/formats/${name}.hpp)
endforeach()
foreach(file ${public} common/base/error_class.hpp common/base/params.hpp common/base/slot.hpp
    kernels/devices/gpu/portable.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  string(REGEX REPLACE "#include \"${beginning}" "#include \"traygrid/" text "${text}")
  string(REGEX REPLACE "^${beginning}" "" name ${file})
  file(CONFIGURE OUTPUT ${headers}/${name} CONTENT "@text@" @ONLY)
endforeach()

foreach(file TraygridConfig embed gpu plugin)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${file}.cmake ${package}/${file}.cmake COPYONLY)
endforeach()
write_basic_package_version_file(${package}/TraygridConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
set_target_properties(traygrid_base traygrid_formats traygrid_molecules PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${package})
install(DIRECTORY ${headers} DESTINATION include)
install(DIRECTORY ${package} DESTINATION lib/cmake)

# The same for the plug-ins that the tests build in this tree.
add_library(traygrid_plugin_headers INTERFACE)
target_include_directories(traygrid_plugin_headers INTERFACE ${PROJECT_BINARY_DIR}/include)
add_library(Traygrid::plugin ALIAS traygrid_plugin_headers)
include(${PROJECT_SOURCE_DIR}/cmake/plugin.cmake)
