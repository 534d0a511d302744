add_subdirectory(engine)
add_subdirectory(particles)

traygrid_library(traygrid_cryoem
  align/app.cpp
  align/averages.cpp
  align/references.cpp
  image_feed.cpp
  maps/map.cpp
  maps/map_file.cpp
  maps/resampling.cpp
  maps/spectrum.cpp
  maps/sums.cpp
  maps/symmetry_axes.cpp
  options.cpp
  preparation/image_statistics.cpp
  preparation/preparer.cpp
  preparation/repairs.cpp
  preparation/spectrum_mender.cpp
  preparation/survey.cpp
  reconstruct/app.cpp
  reconstruct/iterative.cpp
  reconstruct/pose_checks.cpp
  reference_checks.cpp
  refine/app.cpp
  refine/evidence.cpp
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
target_compile_options(traygrid_cryoem PRIVATE -fopenmp-simd)
