add_library(traygrid_launcher STATIC)
traygrid_sources(traygrid_launcher invite_argument.cpp system_linux.cpp system_windows.cpp)
add_executable(traygrid-worker main.cpp)
target_link_libraries(traygrid-worker PRIVATE traygrid_launcher)
install(TARGETS traygrid-worker)

# The launcher outlives every release and stays in memory beside it, so it loads no library. Sanitizers need to.
if(WIN32)
  target_link_libraries(traygrid_launcher PRIVATE traygrid_windows)
  target_link_options(traygrid-worker PRIVATE -static LINKER:--gc-sections)
elseif(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  if(CMAKE_CROSSCOMPILING)
    target_link_options(traygrid-worker PRIVATE -static -no-pie) # That C library cannot relocate itself.
  else()
    target_link_options(traygrid-worker PRIVATE -static-pie LINKER:--gc-sections)
  endif()
  set_target_properties(traygrid-worker PROPERTIES INSTALL_RPATH "")
endif()
