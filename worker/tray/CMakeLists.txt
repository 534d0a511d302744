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

pkg_check_modules(DISPLAYS REQUIRED IMPORTED_TARGET xcb-screensaver xcb wayland-client)
pkg_get_variable(protocols wayland-protocols pkgdatadir)
find_program(WAYLAND_SCANNER wayland-scanner REQUIRED)

# Written at this stage, so that the linter finds them without a build.
set(protocol ${protocols}/staging/ext-idle-notify/ext-idle-notify-v1.xml)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/ext-idle-notify)
if(NOT EXISTS ${generated}.inc)
  execute_process(COMMAND ${WAYLAND_SCANNER} client-header ${protocol} ${generated}.h COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${WAYLAND_SCANNER} public-code ${protocol} ${generated}.inc COMMAND_ERROR_IS_FATAL ANY)
endif()

target_include_directories(traygrid_tray SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(traygrid_tray PRIVATE traygrid_bus PkgConfig::DISPLAYS)
