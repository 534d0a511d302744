add_library(traygrid_launcher STATIC system_linux.cpp)
add_executable(traygrid-worker main.cpp)
target_link_libraries(traygrid-worker PRIVATE traygrid_launcher)
install(TARGETS traygrid-worker)

# The launcher outlives every release and stays in memory beside it, so it loads no library. Sanitizers need to.
if(LINUX AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  target_link_options(traygrid-worker PRIVATE -static-pie LINKER:--gc-sections)
  set_target_properties(traygrid-worker PROPERTIES INSTALL_RPATH "")
endif()
