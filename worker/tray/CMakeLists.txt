traygrid_library(traygrid_tray
  bus_menu_linux.cpp
  desktop_linux.cpp
  desktop_windows.cpp
  icon.cpp
  menu.cpp
  panel_linux.cpp
  panel_windows.cpp
  popup_windows.cpp
  tray.cpp
  wayland_linux.cpp)
target_link_libraries(traygrid_tray PUBLIC traygrid_control)
traygrid_program(traygrid-tray traygrid_tray main.cpp)
target_link_libraries(traygrid-tray PRIVATE traygrid_command_line)

if(WIN32)
  target_link_libraries(traygrid_tray PRIVATE powrprof shlwapi)
  set_target_properties(traygrid-tray PROPERTIES WIN32_EXECUTABLE ON) # So that it opens no console.
  return()
endif()

target_include_directories(traygrid_tray SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(traygrid_tray PRIVATE traygrid_bus PkgConfig::DISPLAYS)
