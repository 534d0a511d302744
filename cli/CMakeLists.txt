traygrid_library(traygrid_cli
  admin_commands.cpp
  commands.cpp
  fetch.cpp
  follow.cpp
  gpu_nodes_linux.cpp
  listings.cpp
  local_grid.cpp
  login.cpp
  release_commands.cpp
  session.cpp
  steering_commands.cpp
  submit/draft.cpp
  submit/draft_app.cpp
  submit/draft_command.cpp
  submit/hashing.cpp
  submit/input_files.cpp
  submit/send.cpp
  terminal/output.cpp
  terminal/progress.cpp)
target_link_libraries(traygrid_cli PUBLIC traygrid_client traygrid_kernels)
traygrid_program(traygrid traygrid_cli main.cpp)
