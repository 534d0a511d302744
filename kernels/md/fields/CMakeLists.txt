# The parsers stand apart, so that the fuzzer needs no devices.
traygrid_library(traygrid_md_molden
  grid.cpp
  orbital/basis.cpp
  orbital/dialects.cpp
  orbital/molden.cpp
  orbital/molden_sections.cpp
  orbital/norms.cpp)
target_link_libraries(traygrid_md_molden PUBLIC traygrid_md_system)
target_compile_options(traygrid_md_molden PRIVATE -fopenmp-simd)

traygrid_library(traygrid_md_fields
  atom_apps.cpp
  grid_file.cpp
  orbital/app.cpp
  packs.cpp
  placing.cpp
  planning.cpp
  slab_sums.cpp
  solute.cpp
  summary.cpp
  sums/bricks.cpp
  sums/cpu_coulomb.cpp
  sums/cpu_gaussians.cpp
  sums/summation.cpp)
traygrid_gpu_code(traygrid_md_fields fields sums/constants.h sums/coulomb.cl sums/gaussians.cl)
target_link_libraries(traygrid_md_fields PUBLIC traygrid_devices traygrid_md_molden)
target_compile_options(traygrid_md_fields PRIVATE -fopenmp-simd)
