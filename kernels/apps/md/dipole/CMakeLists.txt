traygrid_app(dipole SOURCES app.cpp KERNELS moments.cl LIBRARIES traygrid_md_shared)
