add_subdirectory(reconstruction)

traygrid_library(traygrid_fbp
  app.cpp
  center/center.cpp
  center/mass.cpp
  center/mirroring.cpp
  corrections/paganin.cpp
  corrections/stripes.cpp
  cut.cpp
  description.cpp
  job.cpp
  options.cpp
  packs.cpp
  planning.cpp
  progress.cpp
  reads.cpp
  regrouping.cpp
  scan/angle_file.cpp
  scan/angle_lines.cpp
  scan/angles.cpp
  scan/attenuation.cpp
  scan/hdf5_recording.cpp
  scan/scan.cpp
  scan/screening.cpp
  scan/sinograms.cpp
  scan/tiff_folder.cpp
  series.cpp
  stripe_survey.cpp
  trials.cpp
  volume.cpp)
target_link_libraries(traygrid_fbp PUBLIC traygrid_formats traygrid_fbp_reconstruction)
set_source_files_properties(scan/sinograms.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd SKIP_PRECOMPILE_HEADERS ON)
