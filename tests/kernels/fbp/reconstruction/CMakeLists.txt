add_library(fbp_oracle STATIC oracle.cpp)

traygrid_test(fbp-oracle SOURCES oracle_test.cpp LIBRARIES fbp_oracle)
traygrid_conformance_test(fbp-reconstruction
  SOURCES conformance_test.cpp
  LIBRARIES fbp_oracle traygrid_fbp_reconstruction)
