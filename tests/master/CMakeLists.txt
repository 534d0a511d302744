traygrid_test(scheduler
  SOURCES scenario.cpp leasing_test.cpp steering_test.cpp blame_test.cpp shards_test.cpp owners_test.cpp plugins_test.cpp
    pilots_test.cpp offers_test.cpp cards_test.cpp dealing_test.cpp links_test.cpp fair_shares_test.cpp waiting_test.cpp
  LIBRARIES traygrid_scheduler)
traygrid_test(busy-lab SOURCES busy_lab_test.cpp LIBRARIES traygrid_scheduler traygrid_system)
traygrid_test(master
  SOURCES accounting_test.cpp activity_test.cpp coordinator_test.cpp notices_test.cpp result_file_test.cpp s3_test.cpp tickets_test.cpp waking_test.cpp
  LIBRARIES traygrid_master)
traygrid_test(store SOURCES children_test.cpp database_test.cpp plans_test.cpp LIBRARIES traygrid_store)
traygrid_test(simulation
  SOURCES simulation/auditor.cpp simulation/machine.cpp simulation/master.cpp simulation/program.cpp simulation/simulation_test.cpp
    simulation/checks_test.cpp
  LIBRARIES traygrid_master traygrid_agent_core)
