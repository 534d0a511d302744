traygrid_app(sasa SOURCES app.cpp exposure.cpp spheres.cpp
  KERNELS ../../../formats/molecules/boxes.h ../shared/neighbours.cl points.h exposure.cl
  LIBRARIES traygrid_md_shared PkgConfig::highway)
