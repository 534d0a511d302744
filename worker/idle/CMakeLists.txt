# What the agent, the sensor and the tray share.
traygrid_library(traygrid_control
  accounts_windows.cpp
  control.cpp
  local_socket_linux.cpp
  local_socket_windows.cpp
  platform_linux.cpp
  platform_windows.cpp
  probe.cpp
  sessions_windows.cpp)
target_link_libraries(traygrid_control PUBLIC traygrid_machine)

traygrid_library(traygrid_idle hours.cpp judge.cpp record.cpp rules.cpp steward.cpp thermostat.cpp)
target_link_libraries(traygrid_idle PUBLIC traygrid_control)

traygrid_library(traygrid_sensor
  sensor/cards.cpp
  sensor/load.cpp
  sensor/load_linux.cpp
  sensor/load_windows.cpp
  sensor/logind_linux.cpp
  sensor/sensor_linux.cpp
  sensor/sensor_windows.cpp
  sensor/sleep_linux.cpp
  sensor/sleep_windows.cpp)
target_link_libraries(traygrid_sensor PUBLIC traygrid_control PRIVATE ${CMAKE_DL_LIBS})
traygrid_program(traygrid-sensor traygrid_sensor sensor/main.cpp)

if(WIN32)
  target_link_libraries(traygrid_control PRIVATE wtsapi32)
  target_link_libraries(traygrid_sensor PRIVATE ntdll pdh)
else()
  pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
  add_library(traygrid_bus STATIC bus_linux.cpp)
  target_link_libraries(traygrid_bus PUBLIC traygrid_base PkgConfig::SYSTEMD)
  target_link_libraries(traygrid_sensor PUBLIC traygrid_bus)
  # Looking up a function at its first call would page in the symbol tables of all libraries again.
  target_link_options(traygrid-sensor PRIVATE LINKER:-z,now)
endif()
