// Finds the files that a --collect or --checkpoint pattern names.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "common/base/error.hpp"
#include "worker/runner/core/result_writer.hpp"

namespace traygrid::runner {

// The files are more, or their list is longer, than a result or a checkpoint may hold.
struct TooManyFiles : Error {
  explicit TooManyFiles(const Error& error) : Error(error) {}
};

struct Matches {
  std::set<std::string> names;  // Of files, and of empty folders, which end in a slash.
  std::size_t name_bytes = 0;
  // Links that lead out of the folder or to a folder, and things that are no files, such as sockets.
  std::set<std::string> skipped;
  bool has_skipped_more = false;
};

// The pattern is as in a shell, with `**` for any depth of folders. A folder stands for all that is in it.
// Adds to `matches`, and says whether the pattern matched anything. Throws TooManyFiles as soon as they are.
bool find_matches(const std::filesystem::path& folder, std::string_view pattern, Matches& matches);

// Copies the files into a result, with their times. Throws TooManyFiles, or bad_input for a name.
std::vector<File> collect_files(const std::filesystem::path& folder, const std::set<std::string>& names,
                                ResultWriter& writer);

// A pattern that matches `text` alone.
std::string literal_pattern(std::string_view text);

}  // namespace traygrid::runner
