# The launcher outlives every release, so it needs no library but the C library.
add_library(traygrid_launcher STATIC system_linux.cpp)
add_executable(traygrid-worker main.cpp)
target_link_libraries(traygrid-worker PRIVATE traygrid_launcher)
target_link_options(traygrid-worker PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
install(TARGETS traygrid-worker)
