traygrid_library(traygrid_machine hardware/machine_linux.cpp hardware/machine_windows.cpp hardware/proc_linux.cpp)
target_link_libraries(traygrid_machine PUBLIC traygrid_system)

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
  membership/patience.cpp
  vitals/recent_log.cpp
  vitals/reporter.cpp
  vitals/system_linux.cpp
  vitals/system_windows.cpp
  vitals/wake_on_lan.cpp)
target_link_libraries(traygrid_agent PUBLIC traygrid_agent_core traygrid_sandbox traygrid_client traygrid_idle)
target_link_libraries(traygrid_agent PRIVATE traygrid_trial_system "$<$<PLATFORM_ID:Windows>:iphlpapi;ws2_32>")
traygrid_program(traygrid-agent traygrid_agent main.cpp)
target_link_libraries(traygrid-agent PRIVATE traygrid_command_line traygrid_doctor)
add_subdirectory(launcher)
target_sources(traygrid_agent PRIVATE
  update/download.cpp update/launch.cpp update/memory.cpp update/trial.cpp update/trusted_key.cpp update/updater.cpp)
target_link_libraries(traygrid_agent PUBLIC traygrid_launcher)

traygrid_library(traygrid_runner
  runner/command/attendant.cpp
  runner/core/capture.cpp
  runner/command/checkpoint_files.cpp
  runner/command/collect.cpp
  runner/command/command.cpp
  runner/core/comparison.cpp
  runner/core/environment_linux.cpp
  runner/core/environment_windows.cpp
  runner/core/freezer.cpp
  runner/core/freezer_linux.cpp
  runner/core/grid_files.cpp
  runner/command/input_names.cpp
  runner/command/interpreter.cpp
  runner/core/invocation_windows.cpp
  runner/core/late_blobs.cpp
  runner/command/layout.cpp
  runner/command/pack_environment.cpp
  runner/command/pack_folders.cpp
  runner/app/pack_inputs.cpp
  runner/core/process_linux.cpp
  runner/core/process_windows.cpp
  runner/core/result_writer.cpp
  runner/core/rounding.cpp
  runner/command/saved_streams.cpp
  runner/core/serve.cpp
  runner/core/software.cpp
  runner/core/spool.cpp
  runner/core/writers_linux.cpp)
target_link_libraries(traygrid_runner PUBLIC traygrid_sandbox traygrid_local_files traygrid_trial_inside)
traygrid_program(traygrid-runner traygrid_runner runner/command/command_main.cpp)

find_package(LibArchive REQUIRED)
traygrid_library(traygrid_app_runner
  runner/app/app_steps.cpp
  runner/app/joint_file_linux.cpp
  runner/app/joint_file_windows.cpp
  runner/app/output_folder.cpp
  runner/app/plugin_trial.cpp
  runner/app/rehearsal.cpp
  runner/app/unpack.cpp
  runner/app/whole_drafts.cpp)
target_link_libraries(traygrid_app_runner
  PUBLIC traygrid_runner traygrid_kernels
  PRIVATE traygrid_formats traygrid_release LibArchive::LibArchive)
traygrid_program(traygrid-app-runner traygrid_app_runner runner/app/app_main.cpp)
add_dependencies(traygrid-worker traygrid-agent traygrid-runner traygrid-app-runner traygrid-sensor)
