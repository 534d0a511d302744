traygrid_library(traygrid_cryoem_engine
  cpu_axis.cpp
  cpu_engine.cpp
  cpu_rings.cpp
  cpu_slices.cpp
  engine.cpp
  gpu_budget.cpp
  gpu_engine.cpp
  transforms.cpp)
traygrid_gpu_code(traygrid_cryoem_engine cryoem gpu_constants.h transform.cl slices.cl rings.cl)
target_link_libraries(traygrid_cryoem_engine PUBLIC traygrid_devices)
target_compile_options(traygrid_cryoem_engine PRIVATE -fopenmp-simd)
