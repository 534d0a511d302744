# The end-to-end tests build these outside the tree, as their authors would.
set(sudoku ../../../examples/sudoku)
traygrid_plugin(sudoku SOURCES ${sudoku}/sudoku.cpp KERNELS ${sudoku}/units.h ${sudoku}/sudoku.cl)
# These two are built here only so that they are linted.
traygrid_plugin(scaffold SOURCES ../../../kernels/kit/template/app.cpp)
traygrid_plugin(centres SOURCES ../../e2e/centres/centres.cpp LIBRARIES traygrid_molecules)
# The benchmark of feeds publishes this one.
traygrid_plugin(tally SOURCES ../../../examples/tally/tally.cpp)

traygrid_conformance_test(plugin SOURCES plugin_test.cpp LIBRARIES run_app)
add_dependencies(test-plugin sudoku)
target_compile_definitions(test-plugin PRIVATE SUDOKU_PLUGIN="$<TARGET_FILE:sudoku>")
