# The launcher outlives every release, so it needs no library but the C library.
add_executable(traygrid-worker main.cpp system_linux.cpp)
target_link_options(traygrid-worker PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections)
install(TARGETS traygrid-worker)
