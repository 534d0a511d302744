traygrid_test(md-system SOURCES system_test.cpp LIBRARIES traygrid_md_system traygrid_local_files PkgConfig::zlib)
add_subdirectory(fields)
