traygrid_library(traygrid_md_rdf app.cpp cpu_counter.cpp gpu_counter.cpp job.cpp metric.cpp shells.cpp sorted_frame.cpp)
traygrid_gpu_code(traygrid_md_rdf rdf gpu_constants.h pairs.cl)
target_link_libraries(traygrid_md_rdf PUBLIC traygrid_md_system traygrid_devices)
