traygrid_library(traygrid_cli
  admin_commands.cpp
  commands.cpp
  fetch.cpp
  follow.cpp
  gpu_nodes_linux.cpp
  gpu_nodes_windows.cpp
  listings.cpp
  local_grid.cpp
  login.cpp
  logs.cpp
  pilot/allocation.cpp
  pilot/fleet.cpp
  pilot/folder.cpp
  pilot/node.cpp
  pilot/relay.cpp
  pilot/settings.cpp
  pilot/slurm.cpp
  pilot/watch.cpp
  plugins/commands.cpp
  plugins/trial.cpp
  release_commands.cpp
  results/download.cpp
  results/left_out.cpp
  results/out_folder.cpp
  results/record.cpp
  results/unrecorded.cpp
  run_folder.cpp
  session.cpp
  steering_commands.cpp
  submit/draft.cpp
  submit/draft_app.cpp
  submit/draft_command.cpp
  submit/hashing.cpp
  submit/input_files.cpp
  submit/local_inputs.cpp
  submit/send.cpp
  submit/sharing.cpp
  submit/software.cpp
  submit/writers_linux.cpp
  submit/writers_windows.cpp
  terminal/output.cpp
  terminal/progress.cpp)
traygrid_embed_folder(traygrid_cli plugin_template ${PROJECT_SOURCE_DIR}/kernels/plugin/template *)
find_package(LibArchive REQUIRED)
target_link_libraries(traygrid_cli PUBLIC traygrid_client traygrid_kernels PRIVATE LibArchive::LibArchive)
traygrid_program(traygrid traygrid_cli main.cpp options.cpp)
