traygrid_library(traygrid_fbp_reconstruction
  cpu_back_projection.cpp
  cpu_stages.cpp
  ramp_filter.cpp
  reconstructor.cpp)
target_link_libraries(traygrid_fbp_reconstruction PUBLIC traygrid_devices)
