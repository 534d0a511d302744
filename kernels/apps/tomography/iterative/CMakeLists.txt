traygrid_library(traygrid_fbp_iterative
  cpu_algebra.cpp
  cpu_loops.cpp
  gpu_algebra.cpp
  rays.cpp
  slice_solver.cpp
  solvers.cpp
  tv_weight.cpp)
traygrid_gpu_code(traygrid_fbp_iterative fbp_iterative constants.h algebra.cl)
target_link_libraries(traygrid_fbp_iterative PUBLIC traygrid_devices traygrid_formats)
