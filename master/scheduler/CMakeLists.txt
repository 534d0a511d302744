# No network, no SQL and no clock.
traygrid_library(traygrid_scheduler
  book.cpp
  dispatch.cpp
  explain.cpp
  job.cpp
  placement.cpp
  roster.cpp
  scheduler.cpp)
target_link_libraries(traygrid_scheduler PUBLIC traygrid_protocol)
