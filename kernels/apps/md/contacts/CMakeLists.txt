traygrid_app(contacts SOURCES app.cpp finding.cpp job.cpp occupancy.cpp
  KERNELS ../../../formats/molecules/boxes.h ../shared/neighbours.cl partners.cl LIBRARIES traygrid_md_shared)
