# The science. It may use traygrid_base and nothing else of the grid.
add_subdirectory(devices)
add_subdirectory(formats)
add_subdirectory(host)
add_subdirectory(kit)

# A program that links this has all built-in apps.
add_library(traygrid_kernels INTERFACE)
target_link_libraries(traygrid_kernels INTERFACE traygrid_host)

# traygrid_app(NAME SOURCES file... [KERNELS file...] [LIBRARIES target...] [APPS name...]) builds apps into the programs,
# as traygrid_plugin builds one into a library of its own. KERNELS are those of the APPS, or else of the app that is called NAME.
function(traygrid_app name)
  cmake_parse_arguments(PARSE_ARGV 1 app "" "" "SOURCES;KERNELS;LIBRARIES;APPS")
  set(target traygrid_app_${name})
  traygrid_library(${target} ${app_SOURCES})
  target_compile_definitions(${target} PRIVATE TRAYGRID_BUILT_IN)
  target_link_libraries(${target} PRIVATE traygrid_host ${app_LIBRARIES})
  # Nothing calls an app by name: each enters itself in a list as a program starts.
  target_link_libraries(traygrid_kernels INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,${target}>)
  if(app_KERNELS)
    if(NOT app_APPS)
      set(app_APPS ${name})
    endif()
    list(TRANSFORM app_APPS REPLACE ".+" "traygrid::enter_kernels(\"\\0\", {source, fatbin})")
    list(JOIN app_APPS " && " calls)
    traygrid_kernels_for(${target} ${name} "kernels/kit/built_in.hpp" "const bool is_entered = ${calls};" ${app_KERNELS})
  endif()
endfunction()

add_subdirectory(apps/tomography)
if(TRAYGRID_DEMO)
  return()
endif()
add_subdirectory(apps/cryoem)
add_subdirectory(apps/md)
add_subdirectory(apps/pet)
