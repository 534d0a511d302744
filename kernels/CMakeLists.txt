# The science. It may use traygrid_base and nothing else of the grid.
add_subdirectory(devices)
add_subdirectory(formats)
add_subdirectory(fbp)
