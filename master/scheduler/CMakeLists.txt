# No network, no SQL and no clock.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
traygrid_library(traygrid_scheduler ${sources})
target_link_libraries(traygrid_scheduler PUBLIC traygrid_protocol)
