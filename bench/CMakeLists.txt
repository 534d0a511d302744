add_custom_target(benchmarks)

# Builds build/bin/bench-NAME from NAME.cpp and these libraries.
function(traygrid_benchmark name)
  add_executable(bench-${name} ${name}.cpp)
  target_link_libraries(bench-${name} PRIVATE ${ARGN} nlohmann_json::nlohmann_json)
  add_dependencies(benchmarks bench-${name})
endfunction()

traygrid_benchmark(app run_app)
traygrid_benchmark(cryoem cryoem_oracle)
traygrid_benchmark(fbp traygrid_fbp_reconstruction fbp_oracle)
traygrid_benchmark(feed traygrid_cli)
add_dependencies(bench-feed tally)
traygrid_benchmark(fields traygrid_md_fields)
traygrid_benchmark(multilevel traygrid_md_fields)
traygrid_benchmark(pet pet_oracle run_app)
traygrid_benchmark(pool traygrid_scheduler traygrid_system)
target_sources(bench-pool PRIVATE ${PROJECT_SOURCE_DIR}/tests/master/scenario.cpp)
traygrid_benchmark(rdf traygrid_md_rdf traygrid_kernels)

add_executable(bench-model model/job.cpp model/machine.cpp model/main.cpp)
target_link_libraries(bench-model PRIVATE traygrid_cryoem traygrid_scheduler traygrid_system nlohmann_json::nlohmann_json)
add_dependencies(benchmarks bench-model)
