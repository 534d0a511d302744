include(${PROJECT_SOURCE_DIR}/cmake/gpu.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3 fftw3f)
pkg_check_modules(opencl REQUIRED IMPORTED_TARGET OpenCL)

# What a program and its GPU modules both link.
add_library(traygrid_gpu STATIC)
traygrid_sources(traygrid_gpu gpu/driver.cpp gpu/gpu.cpp gpu/shared_library_linux.cpp gpu/shared_library_windows.cpp)
target_link_libraries(traygrid_gpu PUBLIC traygrid_base PRIVATE ${CMAKE_DL_LIBS})

traygrid_library(traygrid_devices
  cpu/multiply_add.cpp
  cpu/name.cpp
  device.cpp
  fft.cpp
  gpu/module.cpp
  parallel.cpp
  probe.cpp)
traygrid_gpu_code(traygrid_devices probe gpu/multiply_add.cl)
target_link_libraries(traygrid_devices
  PUBLIC traygrid_gpu PkgConfig::highway
  PRIVATE OpenMP::OpenMP_CXX PkgConfig::fftw)
set_target_properties(traygrid_devices PROPERTIES DISABLE_PRECOMPILE_HEADERS ON) # OpenMP changes those headers.
if(WIN32)
  set(module_suffix -backend.dll) # Windows would take an opencl.dll for the driver's OpenCL.dll.
else()
  set(module_suffix .so)
endif()
target_compile_definitions(traygrid_devices PRIVATE
  TRAYGRID_MODULE_SUFFIX="${module_suffix}"
  TRAYGRID_HAS_CUDA=$<TARGET_EXISTS:traygrid_cuda>)

# Builds lib/traygrid/BACKEND.so, whenever a program that may load it is built.
function(traygrid_gpu_module backend)
  add_library(traygrid_${backend} MODULE)
  traygrid_sources(traygrid_${backend} ${ARGN})
  set_target_properties(traygrid_${backend} PROPERTIES PREFIX "" OUTPUT_NAME ${backend} SUFFIX ${module_suffix})
  target_link_libraries(traygrid_${backend} PRIVATE traygrid_gpu)
  add_dependencies(traygrid_devices traygrid_${backend})
  install(TARGETS traygrid_${backend} DESTINATION lib/traygrid)
endfunction()

traygrid_gpu_module(opencl opencl/opencl_driver.cpp opencl/opencl_gpu.cpp)
target_link_libraries(traygrid_opencl PRIVATE PkgConfig::opencl)

if(TRAYGRID_NVCC_COMMAND)
  traygrid_gpu_module(cuda
    cuda/api.cpp cuda/api_linux.cpp cuda/api_windows.cpp cuda/cuda_driver.cpp cuda/cuda_gpu.cpp cuda/ferries.cpp)
  target_include_directories(traygrid_cuda SYSTEM PRIVATE ${TRAYGRID_CUDA_HEADERS})
endif()
