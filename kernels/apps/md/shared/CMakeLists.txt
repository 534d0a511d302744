traygrid_library(traygrid_md_shared periodic.cpp search.cpp tables.cpp)
target_link_libraries(traygrid_md_shared PUBLIC traygrid_host traygrid_molecules PRIVATE PkgConfig::highway)
target_compile_options(traygrid_md_shared PRIVATE -fopenmp-simd)
