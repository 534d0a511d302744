// Finds the files that a --collect or --checkpoint pattern names.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "worker/runner/result_writer.hpp"

namespace traygrid::runner {

struct Matches {
  std::set<std::string> files;
  // Links that lead out of the folder or to a folder, and things that are no files, such as sockets.
  std::set<std::string> skipped;
};

// The pattern is as in a shell, with `**` for any depth of folders. A folder stands for all that is in it.
Matches find_matches(const std::filesystem::path& folder, std::string_view pattern);

// Copies the files into a result. Throws bad_input if they are too many.
std::vector<File> collect_files(const std::filesystem::path& folder, const std::set<std::string>& names,
                                ResultWriter& writer);

// A pattern that matches `text` alone.
std::string literal_pattern(std::string_view text);

// Whether one name, without folders, matches. Wildcards do not match a leading dot.
bool name_matches(const std::string& pattern, const std::string& name);

}  // namespace traygrid::runner
