# On Linux, systemd does this program's work.
if(WIN32)
  traygrid_library(traygrid_service keeper.cpp programs_windows.cpp service_windows.cpp)
  target_link_libraries(traygrid_service PUBLIC traygrid_control traygrid_release)
  traygrid_program(traygrid-service traygrid_service main.cpp)
  set_target_properties(traygrid-service PROPERTIES WIN32_EXECUTABLE ON) # So that it opens no console.
endif()
