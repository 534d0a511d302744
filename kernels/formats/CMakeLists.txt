# Scientific file formats, read and written through kernels/kit/files.hpp alone.
pkg_check_modules(hdf5 REQUIRED IMPORTED_TARGET GLOBAL hdf5)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET GLOBAL libtiff-4>=4.5)
pkg_check_modules(png REQUIRED IMPORTED_TARGET GLOBAL libpng)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET GLOBAL zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

traygrid_library(traygrid_formats
  agreement.cpp
  binning.cpp
  colour_png.cpp
  decoders.cpp
  gzip.cpp
  hdf5.cpp
  hdf5_dataset.cpp
  hdf5_driver.cpp
  hdf5_envelope.cpp
  hdf5_filters.cpp
  hdf5_library.cpp
  hdf5_places.cpp
  image_stack.cpp
  mrc.cpp
  mrc_envelope.cpp
  nifti.cpp
  ome_zarr.cpp
  plot.cpp
  preview.cpp
  raw_stack.cpp
  samples.cpp
  star.cpp
  statistics.cpp
  text_lines.cpp
  tiff.cpp
  tiff_envelope.cpp
  tiff_handle.cpp
  tiff_page.cpp)
target_link_libraries(traygrid_formats
  PUBLIC traygrid_base
  PRIVATE PkgConfig::hdf5 PkgConfig::highway PkgConfig::tiff PkgConfig::png PkgConfig::zlib PkgConfig::zstd)

add_subdirectory(molecules)
