// The machine and the account that we run under.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace traygrid {

std::string host_name();
std::string os_name();  // "linux" or "windows".

// The variable's value, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// Traygrid's own folders in the platform's usual places. They may not exist yet.
std::filesystem::path config_folder();
std::filesystem::path data_folder();
std::filesystem::path cache_folder();

// The width of the terminal on stderr, if that is one.
std::optional<int> terminal_columns();
bool stdout_is_terminal();

// Lets a server hold as many connections and files open as the system allows.
void raise_open_file_limit();

}  // namespace traygrid
