add_subdirectory(particles)
