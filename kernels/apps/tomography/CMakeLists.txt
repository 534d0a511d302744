add_subdirectory(iterative)
add_subdirectory(reconstruction)

traygrid_library(traygrid_fbp
  center/axis.cpp
  center/center.cpp
  center/jitter.cpp
  center/mass.cpp
  center/mirroring.cpp
  cleaning.cpp
  corrections/field_of_view.cpp
  corrections/outliers.cpp
  corrections/paganin.cpp
  corrections/stripes.cpp
  corrections/views.cpp
  cut.cpp
  description.cpp
  inspection.cpp
  iterative/leg_files.cpp
  iterative/legs.cpp
  job.cpp
  live/contents.cpp
  live/fed_scan.cpp
  options.cpp
  packs.cpp
  planning.cpp
  pyramid.cpp
  reads.cpp
  regrouping.cpp
  scan/angle_file.cpp
  scan/angle_lines.cpp
  scan/angles.cpp
  scan/attenuation.cpp
  scan/fields.cpp
  scan/file_order.cpp
  scan/half_turns.cpp
  scan/hdf5_recording.cpp
  scan/hdf5_search.cpp
  scan/samples.cpp
  scan/scan.cpp
  scan/screening.cpp
  scan/sinograms.cpp
  scan/tiff_folder.cpp
  scan/turning.cpp
  scan/values.cpp
  series.cpp
  stored_values.cpp
  stripe_survey.cpp
  trials.cpp
  volume.cpp
  volume_encoding.cpp
  volume_layout.cpp)
target_link_libraries(traygrid_fbp PUBLIC traygrid_formats traygrid_fbp_iterative traygrid_fbp_reconstruction)
traygrid_app(fbp SOURCES app.cpp live/slices.cpp LIBRARIES traygrid_fbp)
set_source_files_properties(corrections/field_of_view.cpp corrections/outliers.cpp scan/sinograms.cpp
  PROPERTIES COMPILE_OPTIONS -fopenmp-simd SKIP_PRECOMPILE_HEADERS ON)
