traygrid_library(traygrid_md_rdf cpu_counter.cpp gpu_counter.cpp job.cpp metric.cpp shells.cpp sorted_frame.cpp)
target_link_libraries(traygrid_md_rdf PUBLIC traygrid_molecules traygrid_devices)
traygrid_app(rdf SOURCES app.cpp KERNELS gpu_constants.h pairs.cl LIBRARIES traygrid_md_rdf)
