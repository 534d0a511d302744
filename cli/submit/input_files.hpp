// The files that --input puts in a pack's working folder.
#pragma once

#include <filesystem>
#include <map>

#include "common/protocol/file.hpp"

namespace traygrid::cli {

// An input keeps its relative path. One that is absolute or leads upwards gives only its last part.
std::filesystem::path name_in_pack(const std::filesystem::path& typed, const std::filesystem::path& folder);

class InputFiles {
 public:
  // `shared` are those that every pack has already.
  explicit InputFiles(const InputFiles* shared = nullptr) : shared_(shared) {}

  // A file, or a folder with all that is in it. The path starts in `folder`, or here if that is empty. Links
  // are followed. Throws bad_input.
  void add(const std::string& typed_path, const std::filesystem::path& folder = {});
  std::vector<File> list() const;

 private:
  void add_entry(const std::filesystem::path& path, const std::filesystem::path& name);
  void add_file(File file);

  const InputFiles* shared_;
  std::map<std::string, File> files_;
};

}  // namespace traygrid::cli
