# The science. It may use traygrid_base and nothing else of the grid.
add_subdirectory(devices)
add_subdirectory(formats)
add_subdirectory(fbp)

# All apps, and what running them takes. Programs link this target alone.
traygrid_library(traygrid_kernels apps.cpp local_files.cpp local_files_linux.cpp)
target_link_libraries(traygrid_kernels PUBLIC traygrid_base traygrid_devices PRIVATE traygrid_fbp)
