traygrid_test(particles
  SOURCES ctf_test.cpp geometry_test.cpp half_sets_test.cpp particle_file_test.cpp posed_star_test.cpp
    stack_finder_test.cpp
  LIBRARIES traygrid_cryoem_particles traygrid_runner)
