traygrid_test(md-system SOURCES system_test.cpp LIBRARIES traygrid_md_system traygrid_local_files PkgConfig::zlib)
traygrid_conformance_test(md-analyses SOURCES analyses_test.cpp LIBRARIES traygrid_md_rdf run_app)
target_compile_options(test-md-analyses PRIVATE -O1)
add_subdirectory(fields)
