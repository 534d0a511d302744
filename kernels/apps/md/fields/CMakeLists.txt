# The parsers stand apart, so that the fuzzer needs no devices.
traygrid_library(traygrid_md_molden
  grid.cpp
  orbital/basis.cpp
  orbital/dialects.cpp
  orbital/molden.cpp
  orbital/molden_sections.cpp
  orbital/norms.cpp)
target_link_libraries(traygrid_md_molden PUBLIC traygrid_molecules)
target_compile_options(traygrid_md_molden PRIVATE -fopenmp-simd)

traygrid_library(traygrid_md_fields
  atom_fields.cpp
  grid_file.cpp
  ions/report.cpp
  ions/sites.cpp
  multilevel/choice.cpp
  multilevel/cpu_loops.cpp
  multilevel/far_part.cpp
  multilevel/filter.cpp
  multilevel/multilevel.cpp
  multilevel/splines.cpp
  placing.cpp
  planning.cpp
  slab_sums.cpp
  solute.cpp
  summary.cpp
  stages.cpp
  sums/bricks.cpp
  sums/cpu_coulomb.cpp
  sums/cpu_gaussians.cpp
  sums/summation.cpp)
traygrid_gpu_code(traygrid_md_fields fields sums/constants.h sums/coulomb.cl sums/gaussians.cl
  ../../../formats/molecules/boxes.h ../shared/neighbours.cl multilevel/near.cl)
target_link_libraries(traygrid_md_fields PUBLIC traygrid_md_molden traygrid_md_shared)
target_compile_options(traygrid_md_fields PRIVATE -fopenmp-simd)
traygrid_app(fields SOURCES atom_apps.cpp ions/app.cpp orbital/app.cpp LIBRARIES traygrid_md_fields)
