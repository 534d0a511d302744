# traygrid_plugin(TARGET SOURCES file... [KERNELS file...]) builds TARGET.plugin.so in the current build folder.
# KERNELS are written in the words of portable.h. They are embedded for OpenCL and, if nvcc is found, for CUDA.
function(traygrid_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;KERNELS")
  add_library(${target} MODULE ${plugin_SOURCES})
  target_link_libraries(${target} PRIVATE Traygrid::plugin)
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>) # Without a build type, nothing would be optimised.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-undefined>)
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX .plugin${CMAKE_SHARED_MODULE_SUFFIX} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(NOT plugin_KERNELS)
    return()
  endif()

  string(MAKE_C_IDENTIFIER ${target}_kernels name)
  traygrid_gpu_code(${target} ${name} ${plugin_KERNELS})
  set(entry ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp)
  file(CONFIGURE OUTPUT ${entry} @ONLY CONTENT [[
#include <traygrid/plugin.h>
#include <string_view>
namespace traygrid::embedded { std::string_view @name@_source(); std::string_view @name@_fatbin(); }
const tg_kernels* traygrid_kernels() {
  using namespace traygrid::embedded;
  static const tg_kernels kernels{sizeof kernels, @name@_source().data(), @name@_fatbin().data(), @name@_fatbin().size()};
  return &kernels;
}
]])
  target_sources(${target} PRIVATE ${entry})
endfunction()
