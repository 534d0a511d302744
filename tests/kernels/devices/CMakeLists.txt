add_library(test_device STATIC device_under_test.cpp)
target_link_libraries(test_device PUBLIC traygrid_devices doctest::doctest)

# The further arguments are variables for the program's environment.
function(traygrid_test_each_backend name program)
  foreach(backend cuda opencl openmp serial)
    add_test(NAME ${name}-${backend} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}-${backend} PROPERTIES
      ENVIRONMENT "TRAYGRID_TEST_BACKEND=${backend};${ARGN}" SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

# traygrid_conformance_test(NAME SOURCES file... LIBRARIES target...) builds build/bin/test-NAME. CTest runs it
# once for each back end, as NAME-BACKEND, and shows it as skipped where the back end has no device.
function(traygrid_conformance_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${test_SOURCES})
  target_link_libraries(test-${name} PRIVATE test_main test_device ${test_LIBRARIES})
  target_precompile_headers(test-${name} REUSE_FROM standard_headers)
  add_dependencies(unit-tests test-${name})
  traygrid_test_each_backend(${name} test-${name})
endfunction()

traygrid_test(devices SOURCES device_test.cpp fft_test.cpp parallel_test.cpp slicing_test.cpp LIBRARIES traygrid_devices)
add_library(stale_module MODULE stale_module.cpp)
set_target_properties(stale_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-devices stale_module)
target_compile_definitions(test-devices PRIVATE STALE_MODULE="$<TARGET_FILE:stale_module>")

traygrid_conformance_test(survey SOURCES survey_test.cpp)
