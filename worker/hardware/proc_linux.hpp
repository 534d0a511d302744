// What the kernel tells through files. A process may end at any moment, so a file that is gone counts as
// empty.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace traygrid::proc {

std::filesystem::path folder_of(int process);
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// The number on each line such as "RssAnon:  120 kB", under its name.
std::map<std::string, std::uint64_t> numbers_in(const std::filesystem::path& file, int base = 10);

// What follows the name in the line "PID (NAME) STATE ..." of proc_pid_stat(5).
std::string stat_after_name(int process);

// The process and all its descendants.
std::vector<int> process_tree(int root);

}  // namespace traygrid::proc
