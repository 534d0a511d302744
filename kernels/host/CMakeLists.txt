traygrid_library(traygrid_local_files local_files.cpp local_files_linux.cpp local_files_windows.cpp)
target_link_libraries(traygrid_local_files PUBLIC traygrid_base)

# What loads and runs an app.
traygrid_library(traygrid_host app.cpp built_in.cpp gpu_kernels.cpp library.cpp local_job.cpp shelf.cpp table.cpp)
target_link_libraries(traygrid_host PUBLIC traygrid_devices traygrid_local_files PRIVATE traygrid_formats)
