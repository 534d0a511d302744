traygrid_app(density
  SOURCES app.cpp correlation.cpp cpu_moments.cpp gpu_moments.cpp target_map.cpp
  KERNELS ../../../formats/molecules/boxes.h ../shared/neighbours.cl overlay.h moments.cl
  LIBRARIES traygrid_md_fields traygrid_md_shared)
