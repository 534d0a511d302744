# Compiles GPU kernels, ours and those of plug-ins. The CUDA Toolkit is optional: without it, they are built for OpenCL alone.
include_guard(GLOBAL)

option(TRAYGRID_CUDA "Build the CUDA back end if the CUDA Toolkit is found" ON)
# Only nvcc and the driver's header are needed, which serve every system. CMake's own search wants the toolkit's
# libraries too, and fails on CUDA 13 in Debian 12.
if(TRAYGRID_CUDA)
  find_program(CUDAToolkit_NVCC_EXECUTABLE nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
    PATHS ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
endif()
if(TRAYGRID_CUDA AND CUDAToolkit_NVCC_EXECUTABLE)
  file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} nvcc)
  cmake_path(SET toolkit NORMALIZE ${nvcc}/../../)
  find_path(TRAYGRID_CUDA_HEADERS cuda.h PATHS ${toolkit}include ${toolkit}targets/x86_64-linux/include
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE about)
  string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" cuda_version "${about}")
endif()

set(nvcc "")
if(TRAYGRID_CUDA AND TRAYGRID_CUDA_HEADERS AND cuda_version VERSION_GREATER_EQUAL 12)
  # Machine code for each generation that this nvcc knows, and PTX of the oldest for cards yet to come.
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-arch
    OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -Xfatbin=-compress-all -Wno-deprecated-gpu-targets)
  foreach(generation 120 100 90 86 80 75 70 60 50)
    if(known MATCHES "compute_${generation}[\r\n]")
      list(APPEND nvcc -gencode=arch=compute_${generation},code=sm_${generation})
      set(oldest ${generation})
    endif()
  endforeach()
  list(APPEND nvcc -gencode=arch=compute_${oldest},code=compute_${oldest})
  message(STATUS "Building the CUDA back end with CUDA ${cuda_version}")
else()
  message(STATUS "Building without the CUDA back end, which needs the CUDA Toolkit 12 or later")
endif()
set(TRAYGRID_NVCC_COMMAND "${nvcc}" CACHE INTERNAL "Empty if the CUDA back end is not built")

# traygrid_gpu_code(TARGET NAME file...) joins portable.h and the files into one text, and embeds it in TARGET as
# NAME_source and, compiled by nvcc, as NAME_fatbin (see embed.cmake). Together they make a GpuCode.
function(traygrid_gpu_code target name)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  list(PREPEND files ${TRAYGRID_PORTABLE_HEADER})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  add_custom_command(OUTPUT ${source} COMMAND ${CMAKE_COMMAND} -E cat ${files} > ${source} DEPENDS ${files} VERBATIM)
  if(TRAYGRID_NVCC_COMMAND)
    set(compile ${TRAYGRID_NVCC_LAUNCHER} ${TRAYGRID_NVCC_COMMAND} ${source} -o ${fatbin})
  else()
    set(compile ${CMAKE_COMMAND} -E touch ${fatbin})
  endif()
  add_custom_command(OUTPUT ${fatbin} COMMAND ${compile} DEPENDS ${source} VERBATIM)
  traygrid_embed(${target} ${name}_source ${source})
  traygrid_embed(${target} ${name}_fatbin ${fatbin})
endfunction()
