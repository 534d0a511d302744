add_library(sample_files STATIC sample_files.cpp)
target_link_libraries(sample_files PUBLIC traygrid_formats PkgConfig::hdf5 PkgConfig::tiff)

traygrid_test(formats
  SOURCES decoders_test.cpp envelope_test.cpp hdf5_test.cpp mrc_test.cpp preview_test.cpp star_test.cpp tiff_test.cpp
  LIBRARIES sample_files traygrid_kernels PkgConfig::png)
