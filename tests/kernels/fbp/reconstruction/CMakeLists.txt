add_library(fbp_oracle STATIC oracle.cpp)

traygrid_test(fbp-oracle SOURCES fourier_test.cpp oracle_test.cpp LIBRARIES fbp_oracle traygrid_fbp_reconstruction)
traygrid_conformance_test(fbp-reconstruction
  SOURCES conformance_test.cpp
  LIBRARIES fbp_oracle traygrid_fbp_reconstruction)
