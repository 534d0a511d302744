if(NOT CMAKE_CROSSCOMPILING)
  find_package(doctest REQUIRED)
endif()

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

add_custom_target(unit-tests)

# traygrid_test(NAME SOURCES file... LIBRARIES target...) builds build/bin/test-NAME. CTest runs it from the
# project's root.
function(traygrid_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${test_SOURCES})
  target_link_libraries(test-${name} PRIVATE test_main ${test_LIBRARIES})
  target_compile_options(test-${name} PRIVATE -O1)
  target_precompile_headers(test-${name} REUSE_FROM standard_headers)
  add_dependencies(unit-tests test-${name})
  add_test(NAME ${name} COMMAND test-${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(common)
add_subdirectory(kernels)
if(LINUX)
  add_subdirectory(worker)
  add_subdirectory(master)
  add_subdirectory(fuzz)
else()
  add_executable(strict-windows e2e/strict_windows.cpp)
  target_link_libraries(strict-windows PRIVATE traygrid_sandbox)
  set_target_properties(strict-windows PROPERTIES EXCLUDE_FROM_ALL FALSE)
endif()
