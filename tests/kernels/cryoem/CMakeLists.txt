add_subdirectory(particles)

add_library(cryoem_oracle STATIC oracle.cpp)
target_link_libraries(cryoem_oracle PUBLIC traygrid_cryoem)

traygrid_conformance_test(cryoem
  SOURCES apps_test.cpp engine_test.cpp flawed_input_test.cpp real_data_test.cpp rounded_test.cpp workflow_test.cpp
  LIBRARIES cryoem_oracle run_app)
