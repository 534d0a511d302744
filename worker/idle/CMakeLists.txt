# What the agent, the sensor and the tray share.
traygrid_library(traygrid_control control.cpp local_socket_linux.cpp platform_linux.cpp probe.cpp)
target_link_libraries(traygrid_control PUBLIC traygrid_system)

traygrid_library(traygrid_idle hours.cpp judge.cpp record.cpp rules.cpp steward.cpp ../hardware/machine_linux.cpp)
target_link_libraries(traygrid_idle PUBLIC traygrid_control)

if(LINUX)
  pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
  add_library(traygrid_bus STATIC bus_linux.cpp)
  target_link_libraries(traygrid_bus PUBLIC traygrid_base PkgConfig::SYSTEMD)
endif()

if(WIN32)
  add_custom_target(traygrid-sensor)
  return()
endif()
traygrid_library(traygrid_sensor
  sensor/cards_linux.cpp
  sensor/load_linux.cpp
  sensor/logind_linux.cpp
  sensor/sensor_linux.cpp)
target_link_libraries(traygrid_sensor PUBLIC traygrid_control traygrid_bus PRIVATE ${CMAKE_DL_LIBS})
traygrid_program(traygrid-sensor traygrid_sensor sensor/main.cpp)
