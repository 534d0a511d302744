add_subdirectory(base)
if(WIN32)
  add_library(traygrid_windows STATIC os/api_windows.cpp)
  target_link_libraries(traygrid_base PUBLIC traygrid_windows)
endif()

# The messages, and what is needed to check them. The scheduler may use this, but not traygrid_common.
traygrid_library(traygrid_protocol
  crypto/base64.cpp
  crypto/pin.cpp
  crypto/random.cpp
  crypto/sha256.cpp
  protocol/admin.cpp
  protocol/execution.cpp
  protocol/file.cpp
  protocol/index_set.cpp
  protocol/invite.cpp
  protocol/job_options.cpp
  protocol/json_fillers.cpp
  protocol/json_reader.cpp
  protocol/json_writer.cpp
  protocol/output_of.cpp
  protocol/program.cpp
  protocol/submission.cpp
  protocol/work.cpp
  results/pack_files.cpp
  results/packs_csv.cpp
  text/input_paths.cpp
  text/placeholders.cpp
  text/printable.cpp
  text/quantities.cpp
  text/url_library_windows.cpp
  text/url_parts.cpp)
target_link_libraries(traygrid_protocol PUBLIC traygrid_base Boost::headers nlohmann_json::nlohmann_json OpenSSL::Crypto
  PRIVATE Boost::url)
target_compile_definitions(traygrid_protocol PUBLIC TRAYGRID_VERSION="${PROJECT_VERSION}")

traygrid_library(traygrid_system
  log.cpp
  os/browser_linux.cpp
  os/browser_windows.cpp
  os/child_linux.cpp
  os/child_windows.cpp
  os/disk.cpp
  os/disk_linux.cpp
  os/disk_windows.cpp
  os/entries_linux.cpp
  os/entries_windows.cpp
  os/file_times_linux.cpp
  os/file_times_windows.cpp
  os/flush_linux.cpp
  os/flush_windows.cpp
  os/footprint_linux.cpp
  os/footprint_windows.cpp
  os/host_linux.cpp
  os/host_windows.cpp
  os/name_pattern_linux.cpp
  os/name_pattern_windows.cpp
  os/pipe_windows.cpp
  os/security_windows.cpp
  os/spawn_linux.cpp
  os/spawn_windows.cpp
  os/stop_signal_linux.cpp
  os/stop_signal_windows.cpp
  os/storable_linux.cpp
  os/storable_windows.cpp
  os/tree_linux.cpp
  os/tree_windows.cpp
  program.cpp
  results/replaced_folder.cpp
  task_queue.cpp)
target_link_libraries(traygrid_system PUBLIC traygrid_protocol PRIVATE spdlog::spdlog)

traygrid_library(traygrid_release
  crypto/ed25519.cpp
  plugin/job.cpp
  plugin/manifest.cpp
  release/installation.cpp
  release/manifest.cpp)
target_link_libraries(traygrid_release PUBLIC traygrid_system)
target_compile_definitions(traygrid_release PRIVATE TRAYGRID_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")

traygrid_library(traygrid_client
  net/bucket_client.cpp
  net/http_connection.cpp
  net/link_follower.cpp
  net/master_client.cpp)
target_link_libraries(traygrid_client PUBLIC traygrid_release PRIVATE OpenSSL::SSL "$<$<PLATFORM_ID:Windows>:ws2_32;mswsock>")

add_library(traygrid_command_line STATIC command_line.cpp config_file.cpp)
target_link_libraries(traygrid_command_line PUBLIC traygrid_release CLI11::CLI11 PRIVATE toml_headers)
target_compile_options(traygrid_command_line PRIVATE -O1) # As for the programs' main files.
