add_subdirectory(sandbox)
add_subdirectory(doctor)
add_subdirectory(idle)
add_subdirectory(tray)
add_subdirectory(service)

# What the agent decides, without threads, sockets, clock or disk.
traygrid_library(traygrid_agent_core
  agent/core/core.cpp
  agent/core/core_inputs.cpp
  agent/core/core_results.cpp
  agent/core/core_running.cpp
  agent/core/link.cpp
  agent/core/pack.cpp
  agent/core/pieces.cpp
  agent/core/result_record.cpp
  agent/core/seating.cpp)
target_link_libraries(traygrid_agent_core PUBLIC traygrid_release)

# The agent links no science code and no GPU driver; the runners link no HTTP.
traygrid_library(traygrid_agent
  agent/agent.cpp
  agent/blob_cache.cpp
  agent/cache_claims.cpp
  agent/checkpoints.cpp
  agent/confinement.cpp
  agent/data_folder.cpp
  agent/footprint_linux.cpp
  agent/footprint_windows.cpp
  agent/input_store.cpp
  agent/limits.cpp
  agent/master_line.cpp
  agent/outbox_folder.cpp
  agent/plugin_trust.cpp
  agent/relay.cpp
  agent/runner_process.cpp
  agent/runners.cpp
  agent/software_store.cpp
  agent/software_tree.cpp
  agent/stored_files.cpp
  agent/tenure.cpp
  agent/uploads.cpp
  agent/worker.cpp
  doctor/trial.cpp
  hardware/detect.cpp
  hardware/watch.cpp
  membership/identity.cpp
  membership/patience.cpp)
target_link_libraries(traygrid_agent PUBLIC traygrid_agent_core traygrid_sandbox traygrid_client traygrid_idle)
target_link_libraries(traygrid_agent PRIVATE traygrid_trial_system)
traygrid_program(traygrid-agent traygrid_agent main.cpp)
target_link_libraries(traygrid-agent PRIVATE traygrid_command_line traygrid_doctor)
add_subdirectory(launcher)
target_sources(traygrid_agent PRIVATE
  update/download.cpp update/launch.cpp update/memory.cpp update/trial.cpp update/trusted_key.cpp update/updater.cpp)
target_link_libraries(traygrid_agent PUBLIC traygrid_launcher)

traygrid_library(traygrid_runner
  runner/attendant.cpp
  runner/capture.cpp
  runner/checkpoint_files.cpp
  runner/collect.cpp
  runner/collect_linux.cpp
  runner/collect_windows.cpp
  runner/command.cpp
  runner/comparison.cpp
  runner/environment_linux.cpp
  runner/environment_windows.cpp
  runner/freezer.cpp
  runner/freezer_linux.cpp
  runner/grid_files.cpp
  runner/input_names.cpp
  runner/invocation_windows.cpp
  runner/late_blobs.cpp
  runner/layout.cpp
  runner/pack_folders.cpp
  runner/pack_inputs.cpp
  runner/process_linux.cpp
  runner/process_windows.cpp
  runner/result_writer.cpp
  runner/rounding.cpp
  runner/saved_streams.cpp
  runner/serve.cpp
  runner/software.cpp
  runner/spool.cpp
  runner/writers_linux.cpp)
target_link_libraries(traygrid_runner PUBLIC traygrid_sandbox traygrid_local_files traygrid_trial_inside)
traygrid_program(traygrid-runner traygrid_runner runner/command_main.cpp)

find_package(LibArchive REQUIRED)
traygrid_library(traygrid_app_runner
  runner/app_steps.cpp
  runner/joint_file_linux.cpp
  runner/joint_file_windows.cpp
  runner/output_folder.cpp
  runner/plugin_app.cpp
  runner/plugin_trial.cpp
  runner/rehearsal.cpp
  runner/shelf.cpp
  runner/unpack.cpp
  runner/whole_drafts.cpp)
target_link_libraries(traygrid_app_runner
  PUBLIC traygrid_runner traygrid_kernels
  PRIVATE traygrid_formats traygrid_plugin_host traygrid_release LibArchive::LibArchive)
traygrid_program(traygrid-app-runner traygrid_app_runner runner/app_main.cpp)
add_dependencies(traygrid-worker traygrid-agent traygrid-runner traygrid-app-runner traygrid-sensor)
