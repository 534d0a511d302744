// What the launcher needs of the operating system.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace traygrid::launcher {

struct Ending {
  int status = 0;        // As a shell would give it.
  bool stopped = false;  // Somebody asked for it, or killed it.
  bool crashed = false;  // Or could not be loaded.
  std::string text;      // Such as "exited with status 2".
};

std::filesystem::path own_path();
// With the ending that programs have on this system.
std::filesystem::path program_in(const std::filesystem::path& folder, const std::string& name);
std::optional<std::filesystem::path> default_data_folder();
void set_variable(const char* name, const std::string& value);
// Overwrites one of main's arguments where other processes read it.
void wipe_argument(char* argument);

// Runs `program` in the place of this process. `argv` ends with a null, and its first entry is replaced.
[[noreturn]] void become(const std::filesystem::path& program, char** argv);

// Runs `program` to its end. It gets our stop signals, and dies if we do.
Ending supervise(const std::filesystem::path& program, char** argv);

}  // namespace traygrid::launcher
