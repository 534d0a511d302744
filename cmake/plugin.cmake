# traygrid_plugin(TARGET SOURCES file... [KERNELS file...] [LIBRARIES target...]) builds TARGET.plugin.so in the current build folder.
# KERNELS are written in the words of portable.h. They are embedded for OpenCL and, if nvcc is found, for CUDA.
function(traygrid_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "" "SOURCES;KERNELS;LIBRARIES")
  add_library(${target} MODULE ${plugin_SOURCES})
  target_link_libraries(${target} PRIVATE Traygrid::plugin ${plugin_LIBRARIES})
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>) # Without a build type, nothing would be optimised.
  target_link_options(${target} PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:SHELL:--no-undefined --exclude-libs=ALL --as-needed>")
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX .plugin${CMAKE_SHARED_MODULE_SUFFIX} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(plugin_KERNELS)
    traygrid_kernels_for(${target} ${target} "traygrid/plugin.h" [[
const tg_kernels* traygrid_kernels() {
  static const tg_kernels kernels{sizeof kernels, source.data(), fatbin.data(), fatbin.size()};
  return &kernels;
}]] ${plugin_KERNELS})
  endif()
endfunction()

# Embeds the kernels in the further arguments, and adds `code` to the target, which finds them in `source` and `fatbin`.
function(traygrid_kernels_for target app header code)
  string(MAKE_C_IDENTIFIER ${app}_kernels name)
  traygrid_gpu_code(${target} ${name} ${ARGN})
  set(entry ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp)
  file(CONFIGURE OUTPUT ${entry} @ONLY CONTENT [[
#include <@header@>
#include <string_view>
namespace traygrid::embedded { std::string_view @name@_source(); std::string_view @name@_fatbin(); }
static const std::string_view source = traygrid::embedded::@name@_source();
static const std::string_view fatbin = traygrid::embedded::@name@_fatbin();
@code@
]])
  target_sources(${target} PRIVATE ${entry})
endfunction()
