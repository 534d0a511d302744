# Only Clang links this; scripts/fuzz builds and runs it. Of the large libraries it takes the parsers alone.
set(parsers
  common/command_line.cpp
  common/crypto/ed25519.cpp
  common/os/host_linux.cpp
  common/plugin/manifest.cpp
  common/release/manifest.cpp
  kernels/fbp/options.cpp
  kernels/fbp/progress.cpp
  kernels/fbp/scan/angle_file.cpp
  kernels/fbp/scan/angle_lines.cpp
  kernels/fbp/scan/angles.cpp
  kernels/fbp/scan/tiff_folder.cpp
  master/http/syntax.cpp
  worker/idle/hours.cpp
  worker/idle/rules.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(fuzzed_parsers OBJECT ${parsers})
target_link_libraries(fuzzed_parsers PUBLIC traygrid_protocol traygrid_formats CLI11::CLI11)
set_target_properties(fuzzed_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Their own targets are linted.

add_executable(fuzz target.cpp config.cpp messages.cpp network.cpp orbitals.cpp particles.cpp pet.cpp scans.cpp text.cpp worker.cpp)
target_link_libraries(fuzz PRIVATE fuzzed_parsers traygrid_cryoem_particles traygrid_md_molden traygrid_pet_scan)
target_sources(fuzz PRIVATE trajectories.cpp)
target_link_libraries(fuzz PRIVATE traygrid_md_system PkgConfig::zlib)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
target_sources(fuzz PRIVATE plugins.cpp)
target_link_libraries(fuzz PRIVATE Traygrid::plugin)
