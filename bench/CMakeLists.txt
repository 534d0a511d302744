add_executable(bench-fbp fbp.cpp)
target_link_libraries(bench-fbp PRIVATE traygrid_fbp_reconstruction fbp_oracle nlohmann_json::nlohmann_json)

add_executable(bench-pool pool.cpp ${PROJECT_SOURCE_DIR}/tests/master/scenario.cpp)
target_link_libraries(bench-pool PRIVATE traygrid_scheduler traygrid_system)

add_executable(bench-cryoem cryoem.cpp)
target_link_libraries(bench-cryoem PRIVATE cryoem_oracle run_app nlohmann_json::nlohmann_json)

add_executable(bench-fields fields.cpp)
target_link_libraries(bench-fields PRIVATE test_device traygrid_md_fields)

add_executable(bench-pet pet.cpp)
target_link_libraries(bench-pet PRIVATE pet_oracle)

add_executable(bench-rdf rdf.cpp)
target_link_libraries(bench-rdf PRIVATE traygrid_md_rdf)

add_custom_target(benchmarks DEPENDS bench-cryoem bench-fbp bench-fields bench-pet bench-pool bench-rdf)
