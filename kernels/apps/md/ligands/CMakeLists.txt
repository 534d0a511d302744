traygrid_app(ligands
  SOURCES app.cpp cpu_insertions.cpp element_wells.cpp force_field.cpp gpu_insertions.cpp probe.cpp
  KERNELS ../../../formats/molecules/boxes.h ../shared/neighbours.cl trials.h insertions.cl
  LIBRARIES traygrid_md_fields traygrid_md_shared)
