traygrid_library(traygrid_md_rmsf cpu_sums.cpp fluctuations.cpp gpu_sums.cpp)
traygrid_gpu_code(traygrid_md_rmsf rmsf gpu_constants.h sums.cl)
target_link_libraries(traygrid_md_rmsf PUBLIC traygrid_molecules traygrid_devices)
traygrid_app(rmsf SOURCES app.cpp LIBRARIES traygrid_md_rmsf traygrid_md_shared)
