# The readers stand apart, for the fuzzer.
traygrid_library(traygrid_pet_scan
  scan/crystals.cpp
  scan/efficiencies.cpp
  scan/end_check.cpp
  scan/end_points.cpp
  scan/events.cpp
  scan/faces.cpp
  scan/number_rows.cpp)
target_link_libraries(traygrid_pet_scan PUBLIC traygrid_formats)

traygrid_library(traygrid_pet
  attenuation.cpp
  batcher.cpp
  engine/cpu_engine.cpp
  engine/cpu_kernels.cpp
  engine/gpu_engine.cpp
  engine/ray.cpp
  frames.cpp
  reconstruction.cpp
  response.cpp
  results.cpp
  sensitivity.cpp
  setup.cpp
  survey/dead_crystals.cpp
  survey/flight.cpp
  survey/limits.cpp
  survey/margin.cpp
  survey/mismatches.cpp
  survey/randoms.cpp
  survey/survey.cpp)
traygrid_gpu_code(traygrid_pet pet engine/gpu_constants.h engine/projector.cl)
target_link_libraries(traygrid_pet PUBLIC traygrid_pet_scan traygrid_devices)
traygrid_app(mlem SOURCES app.cpp stages.cpp LIBRARIES traygrid_pet)
