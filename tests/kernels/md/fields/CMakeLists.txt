traygrid_conformance_test(fields SOURCES atom_apps_test.cpp orbital_test.cpp LIBRARIES run_app traygrid_md_fields PkgConfig::zlib)
target_compile_options(test-fields PRIVATE -O1)
