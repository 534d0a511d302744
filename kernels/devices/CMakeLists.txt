find_package(OpenMP REQUIRED COMPONENTS CXX)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3 fftw3f)

traygrid_library(traygrid_devices
  cpu/name.cpp
  cpu/probe.cpp
  device.cpp
  fft.cpp
  parallel.cpp
  probe.cpp)
target_link_libraries(traygrid_devices
  PUBLIC traygrid_base PkgConfig::highway
  PRIVATE OpenMP::OpenMP_CXX PkgConfig::fftw)
