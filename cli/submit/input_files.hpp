// The files that --input puts in a pack's working folder.
#pragma once

#include <filesystem>
#include <map>

#include "common/protocol/file.hpp"

namespace traygrid::cli {

class InputFiles {
 public:
  // `shared` are those that every pack has already.
  explicit InputFiles(const InputFiles* shared = nullptr) : shared_(shared) {}

  // A file, or a folder with all that is in it, under the same relative path. A path that is absolute or
  // leads upwards gives only its last part. Links are followed. Throws bad_input.
  void add(const std::string& typed_path);
  std::vector<File> list() const;

 private:
  void add_entry(const std::filesystem::path& path, const std::filesystem::path& name);
  void add_file(File file);

  const InputFiles* shared_;
  std::map<std::string, File> files_;
};

}  // namespace traygrid::cli
