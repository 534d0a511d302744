traygrid_library(traygrid_fbp_reconstruction
  cpu_back_projection.cpp
  cpu_stages.cpp
  fourier_stages.cpp
  gpu_filter.cpp
  gpu_scan.cpp
  gpu_stages.cpp
  gridding.cpp
  ramp_filter.cpp
  reconstructor.cpp
  tensor_stages.cpp)
traygrid_gpu_code(traygrid_fbp_reconstruction fbp gpu_constants.h filter.cl back_projection.cl tensor_cores.cl)
target_link_libraries(traygrid_fbp_reconstruction PUBLIC traygrid_devices)
