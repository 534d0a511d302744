traygrid_library(traygrid_md_pictures
  glb.cpp
  meshing/cpu_density.cpp
  meshing/cube_cases.cpp
  meshing/density.cpp
  meshing/mesh.cpp
  model.cpp
  palette.cpp
  tracing/camera.cpp
  tracing/cpu_rays.cpp
  tracing/picture.cpp
  tracing/scenery.cpp)
target_link_libraries(traygrid_md_pictures PUBLIC traygrid_md_fields traygrid_md_shared PRIVATE PkgConfig::highway)
# A mesh has the same bits whether or not a processor has fused multiply-adds.
set_source_files_properties(meshing/cpu_density.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off SKIP_PRECOMPILE_HEADERS ON)

traygrid_app(pictures
  APPS surface render
  SOURCES render.cpp surface.cpp
  KERNELS ../../../formats/molecules/boxes.h ../shared/neighbours.cl layout.h meshing/density.cl
    tracing/one_ray.cl tracing/rays.h tracing/pixels.cl
  LIBRARIES traygrid_md_pictures)
