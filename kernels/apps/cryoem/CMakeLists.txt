add_subdirectory(engine)
add_subdirectory(particles)

traygrid_library(traygrid_cryoem
  abinitio/descent.cpp
  abinitio/seeds.cpp
  align/averages.cpp
  align/references.cpp
  classify/class_options.cpp
  classify/classes.cpp
  classify/classification.cpp
  classify/regrouping.cpp
  classify/stages.cpp
  image_feed.cpp
  likelihood/beliefs.cpp
  likelihood/expectation.cpp
  likelihood/half_maps.cpp
  likelihood/parcels.cpp
  likelihood/weighted_sums.cpp
  maps/map.cpp
  maps/map_file.cpp
  maps/resampling.cpp
  maps/rounded.cpp
  maps/spectrum.cpp
  maps/sums.cpp
  maps/symmetry_axes.cpp
  options.cpp
  postprocess/directions.cpp
  postprocess/local_resolution.cpp
  postprocess/mask.cpp
  postprocess/publishing.cpp
  postprocess/sharpening.cpp
  preparation/image_statistics.cpp
  preparation/preparer.cpp
  preparation/repairs.cpp
  preparation/spectrum_mender.cpp
  preparation/survey.cpp
  reconstruct/iterative.cpp
  reconstruct/pose_checks.cpp
  reference_checks.cpp
  refine/evidence.cpp
  refine/halves.cpp
  refine/inputs.cpp
  refine/refinement.cpp
  refine/schedule.cpp
  search/climber.cpp
  search/matcher.cpp
  search/portable_correlator.cpp
  search/rings.cpp
  search/tensor_correlator.cpp
  shares.cpp
  shots.cpp
  simulate/experiment.cpp
  simulate/phantom.cpp
  solve/report.cpp
  workshop.cpp)
traygrid_gpu_code(traygrid_cryoem cryoem_tensor search/tensor_constants.h search/tensor_cores.cl)
target_link_libraries(traygrid_cryoem PUBLIC traygrid_host traygrid_cryoem_engine traygrid_cryoem_particles)
target_compile_options(traygrid_cryoem PRIVATE -fopenmp-simd)
traygrid_app(cryoem
  SOURCES abinitio/app.cpp align/app.cpp classify/class2d.cpp classify/class3d.cpp classify/select.cpp postprocess/app.cpp
    reconstruct/app.cpp refine/app.cpp simulate/app.cpp solve/app.cpp
  LIBRARIES traygrid_cryoem)
