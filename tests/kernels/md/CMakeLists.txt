traygrid_test(md-formats SOURCES formats_test.cpp LIBRARIES traygrid_molecules PkgConfig::zlib)
traygrid_test(md-system SOURCES system_test.cpp run_test.cpp atoms_test.cpp LIBRARIES traygrid_molecules traygrid_local_files PkgConfig::zlib)
traygrid_conformance_test(md-analyses SOURCES analyses_test.cpp LIBRARIES traygrid_md_rdf run_app)
target_compile_options(test-md-analyses PRIVATE -O1)
traygrid_conformance_test(md-series SOURCES series_test.cpp LIBRARIES traygrid_molecules run_app)
target_compile_options(test-md-series PRIVATE -O1)
traygrid_conformance_test(md-pictures SOURCES pictures_test.cpp LIBRARIES traygrid_molecules run_app)
target_compile_options(test-md-pictures PRIVATE -O1)
traygrid_conformance_test(md-ligands SOURCES ligands_test.cpp correlation_test.cpp placing_test.cpp
  LIBRARIES traygrid_molecules run_app)
target_compile_options(test-md-ligands PRIVATE -O1)
add_subdirectory(fields)

# The same source as a plug-in passes the same suite.
set(rdf ../../../kernels/apps/md/rdf)
traygrid_plugin(rdf SOURCES ${rdf}/app.cpp KERNELS ${rdf}/gpu_constants.h ${rdf}/pairs.cl LIBRARIES traygrid_md_rdf)
add_dependencies(test-md-analyses rdf)
traygrid_test_each_backend(rdf-plugin test-md-analyses TRAYGRID_TEST_PLUGIN=$<TARGET_FILE:rdf>)
