add_executable(bench-fbp fbp.cpp)
target_link_libraries(bench-fbp PRIVATE traygrid_fbp_reconstruction fbp_oracle nlohmann_json::nlohmann_json)

add_custom_target(benchmarks DEPENDS bench-fbp)
