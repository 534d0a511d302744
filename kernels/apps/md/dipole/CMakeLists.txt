traygrid_app(dipole SOURCES app.cpp cpu_moment.cpp KERNELS moments.cl LIBRARIES traygrid_md_shared)
