# No network, no SQL and no clock.
traygrid_library(traygrid_scheduler
  blame.cpp
  book.cpp
  book_chains.cpp
  book_invariants.cpp
  book_jobs.cpp
  dispatch.cpp
  explain.cpp
  job.cpp
  offers.cpp
  orders.cpp
  pace.cpp
  pilots.cpp
  placement.cpp
  pool_view.cpp
  room.cpp
  roster.cpp
  scheduler.cpp
  selection.cpp
  shards.cpp
  wall_time.cpp)
target_link_libraries(traygrid_scheduler PUBLIC traygrid_protocol)
