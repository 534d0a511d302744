traygrid_conformance_test(fields SOURCES atom_apps_test.cpp orbital_test.cpp LIBRARIES run_app traygrid_md_fields PkgConfig::zlib)
target_compile_options(test-fields PRIVATE -O1)
traygrid_conformance_test(multilevel SOURCES multilevel_test.cpp LIBRARIES run_app traygrid_md_fields)
target_compile_options(test-multilevel PRIVATE -O1)
