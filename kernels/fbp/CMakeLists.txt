add_subdirectory(reconstruction)

traygrid_library(traygrid_fbp
  app.cpp
  center/center.cpp
  center/mass.cpp
  center/mirroring.cpp
  cut.cpp
  options.cpp
  progress.cpp
  regrouping.cpp
  scan/angle_file.cpp
  scan/angle_lines.cpp
  scan/angles.cpp
  scan/hdf5_recording.cpp
  scan/scan.cpp
  scan/screening.cpp
  scan/sinograms.cpp
  scan/tiff_folder.cpp
  volume.cpp)
target_link_libraries(traygrid_fbp PUBLIC traygrid_formats traygrid_fbp_reconstruction)
