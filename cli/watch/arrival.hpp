// A file or a scan in the watched folder, and the placeholders that stand for it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace traygrid::cli::watching {

// The placeholders, which a command also gets as the columns of a table.
inline const std::vector<std::string> file_columns{"file", "name", "stem", "path"};

struct Arrival {
  std::filesystem::path folder;  // The watched one.
  std::string name;              // Within that, with '/' between folders.

  std::filesystem::path path() const { return folder / name; }
  // Those of `file_columns`.
  std::vector<std::string> values() const;
  std::string filled(const std::string& text) const;
  // The folder in which a path starts that begins with one of the placeholders. Empty for any other path.
  std::filesystem::path start_of(const std::string& typed_path) const;
};

bool names_arrival(const std::string& text);

// If `argv` has a shell run a script, this keeps the values from being read as code there: where one has
// spaces, quotes or the like, the script gets the variable that holds it. A shell's own ${name} stays its
// own.
void shield_script(std::vector<std::string>& argv, const Arrival& arrival);

}  // namespace traygrid::cli::watching
