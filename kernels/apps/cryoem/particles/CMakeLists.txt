traygrid_library(traygrid_cryoem_particles
  aberrations.cpp
  cryosparc.cpp
  ctf.cpp
  dataset.cpp
  geometry.cpp
  half_sets.cpp
  optics_table.cpp
  particle_file.cpp
  particle_table.cpp
  posed_star.cpp
  record_array.cpp
  stack_finder.cpp
  stack_list.cpp
  symmetry.cpp)
target_link_libraries(traygrid_cryoem_particles PUBLIC traygrid_formats)
