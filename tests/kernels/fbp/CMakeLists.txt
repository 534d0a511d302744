add_subdirectory(reconstruction)

add_library(fbp_jobs STATIC phantom.cpp run_job.cpp)
target_link_libraries(fbp_jobs PUBLIC fbp_oracle sample_files traygrid_fbp run_app)

traygrid_test(fbp
  SOURCES agreement_test.cpp angles_test.cpp app_test.cpp beamline_test.cpp center_test.cpp corrections_test.cpp
    cut_test.cpp half_turns_test.cpp iterative_test.cpp
    mending_test.cpp scan_test.cpp series_test.cpp volume_test.cpp warnings_test.cpp
  LIBRARIES fbp_jobs)
traygrid_conformance_test(fbp-solvers SOURCES solvers_test.cpp LIBRARIES fbp_oracle traygrid_fbp_iterative)
traygrid_conformance_test(fbp-real-scans SOURCES real_scans_test.cpp LIBRARIES fbp_jobs)
