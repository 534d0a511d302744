// Starting processes on Windows, for the *_windows.cpp files that do. Failures are std::system_error.
#pragma once

#include <map>
#include <vector>

#include "common/os/api_windows.hpp"

namespace traygrid {

struct Spawn {
  std::filesystem::path program;
  std::wstring command_line;  // See `join_command_line`.
  std::map<std::string, std::string> environment;
  std::filesystem::path folder;  // Empty for ours.
  HANDLE input = nullptr;        // Each is null for NUL.
  HANDLE output = nullptr;
  HANDLE errors = nullptr;
  HANDLE job = nullptr;                        // The process is in it before it runs.
  SECURITY_CAPABILITIES* container = nullptr;  // The AppContainer to start it in, if any.
  std::wstring desktop;                        // Empty for ours.
  DWORD flags = 0;                             // Further flags for CreateProcess, such as a priority class.
};

// Starts the process with no window, deaf to Ctrl-C, and with no handle of ours but those three.
Handle spawn(const Spawn& request);

// A job whose processes are all killed when its last handle is closed, as it is when we die.
Handle make_job();

// `environment` and those of our variables that it does not name, in whatever case.
std::map<std::string, std::string> with_our_environment(std::map<std::string, std::string> environment);

// "exited with status 3" or "crashed with code 0xC0000005 (access violation)".
std::string describe_exit_code(DWORD code);

}  // namespace traygrid
