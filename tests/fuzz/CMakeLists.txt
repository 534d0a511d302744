# Only Clang links this; scripts/fuzz builds and runs it. Of the large libraries it takes the parsers alone.
set(parsers
  common/command_line.cpp
  common/config_file.cpp
  master/http/syntax.cpp
  worker/idle/hours.cpp
  worker/idle/rules.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(fuzzed_parsers OBJECT ${parsers})
target_link_libraries(fuzzed_parsers PUBLIC traygrid_release CLI11::CLI11 PRIVATE toml_headers)
set_target_properties(fuzzed_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Their own targets are linted.

add_executable(fuzz
  target.cpp config.cpp messages.cpp network.cpp orbitals.cpp particles.cpp pet.cpp plugins.cpp scans.cpp text.cpp
  trajectories.cpp worker.cpp)
target_link_libraries(fuzz PRIVATE
  fuzzed_parsers traygrid_cryoem_particles traygrid_fbp traygrid_md_molden traygrid_molecules traygrid_pet_scan
  PkgConfig::zlib traygrid_kernels)
# The tutorial's plug-in gets the tree's own headers, since their installed copies would define each type again.
file(CONFIGURE OUTPUT traygrid/plugin.hpp CONTENT "#include \"kernels/kit/plugin.hpp\"\n")
target_include_directories(fuzz PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
