// Finds a job's results in a folder that has no record of them: an unpacked archive, a folder that an app has
// written in place, or one that version 0.1 fetched.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace traygrid::cli {

// Each gives the names of files and whole folders. The file that gives the results away is the last.
std::vector<std::string> unrecorded_packs(const std::filesystem::path& folder);
std::vector<std::string> unrecorded_outputs(const std::filesystem::path& folder);

// How many files the names stand for, at any depth.
std::int64_t count_files(const std::filesystem::path& folder, const std::vector<std::string>& names);

}  // namespace traygrid::cli
