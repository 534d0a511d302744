add_library(pet_oracle STATIC oracle.cpp water_scan.cpp)
target_link_libraries(pet_oracle PUBLIC traygrid_pet)

traygrid_test(pet-scan SOURCES efficiencies_test.cpp scan_test.cpp LIBRARIES pet_oracle traygrid_local_files)
traygrid_conformance_test(pet SOURCES app_test.cpp corrections_test.cpp engine_test.cpp quantities_test.cpp
  LIBRARIES pet_oracle run_app)
target_compile_options(test-pet PRIVATE -O1)
