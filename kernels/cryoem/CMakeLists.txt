add_subdirectory(engine)
add_subdirectory(particles)

traygrid_library(traygrid_cryoem
  align/app.cpp
  align/averages.cpp
  align/references.cpp
  image_feed.cpp
  maps/map.cpp
  maps/map_file.cpp
  maps/spectrum.cpp
  maps/sums.cpp
  options.cpp
  reconstruct/app.cpp
  reconstruct/iterative.cpp
  refine/app.cpp
  refine/fsc_report.cpp
  refine/halves.cpp
  refine/planning.cpp
  refine/schedule.cpp
  search/climber.cpp
  search/matcher.cpp
  search/portable_correlator.cpp
  search/rings.cpp
  search/tensor_correlator.cpp
  shares.cpp
  shots.cpp
  simulate/app.cpp
  simulate/experiment.cpp
  simulate/phantom.cpp
  workshop.cpp)
traygrid_gpu_code(traygrid_cryoem cryoem_tensor search/tensor_constants.h search/tensor_cores.cl)
target_link_libraries(traygrid_cryoem PUBLIC traygrid_cryoem_engine traygrid_cryoem_particles)
target_compile_options(traygrid_cryoem PRIVATE -fopenmp-simd -fno-math-errno)
