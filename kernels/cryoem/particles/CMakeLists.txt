traygrid_library(traygrid_cryoem_particles
  ctf.cpp
  dataset.cpp
  geometry.cpp
  symmetry.cpp)
target_link_libraries(traygrid_cryoem_particles PUBLIC traygrid_formats)
