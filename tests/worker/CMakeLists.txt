traygrid_test(worker
  SOURCES devices_test.cpp capture_test.cpp checkpoint_files_test.cpp confinement_test.cpp grid_files_test.cpp pack_inputs_test.cpp room_test.cpp
    landlock_linux_test.cpp rounding_test.cpp sandbox_test.cpp vitals_test.cpp
  LIBRARIES traygrid_agent traygrid_runner)
traygrid_test(idle
  SOURCES rules_test.cpp sensors_linux_test.cpp thermostat_test.cpp
  LIBRARIES traygrid_idle traygrid_sensor)
traygrid_test(agent SOURCES agent_packs_test.cpp agent_results_test.cpp LIBRARIES traygrid_agent_core)
