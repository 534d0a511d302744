# The science. It may use traygrid_base and nothing else of the grid.
add_subdirectory(devices)
add_subdirectory(plugin)
add_subdirectory(formats)
add_subdirectory(fbp)
add_subdirectory(cryoem)
add_subdirectory(md)
add_subdirectory(pet)

traygrid_library(traygrid_local_files local_files.cpp local_files_linux.cpp local_files_windows.cpp)
target_link_libraries(traygrid_local_files PUBLIC traygrid_base)

# All apps, and what running them takes.
traygrid_library(traygrid_kernels apps.cpp)
target_link_libraries(traygrid_kernels
  PUBLIC traygrid_local_files traygrid_devices
  PRIVATE traygrid_cryoem traygrid_fbp traygrid_md_fields traygrid_md_rdf traygrid_md_rmsf traygrid_pet)
