# The end-to-end tests build these two outside the tree, as their authors would.
set(sudoku ../../../examples/sudoku)
traygrid_plugin(sudoku SOURCES ${sudoku}/sudoku.cpp KERNELS ${sudoku}/units.h ${sudoku}/sudoku.cl)
traygrid_plugin(scaffold SOURCES ../../../kernels/plugin/template/app.cpp) # Only so that it is linted.

traygrid_conformance_test(plugin SOURCES plugin_test.cpp LIBRARIES traygrid_plugin_host)
add_dependencies(test-plugin sudoku)
target_compile_definitions(test-plugin PRIVATE SUDOKU_PLUGIN="$<TARGET_FILE:sudoku>")
