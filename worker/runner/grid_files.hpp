// The grid's files as apps see them.
#pragma once

#include <map>

#include "kernels/files.hpp"
#include "worker/runner/messages.hpp"

namespace traygrid::runner {

// Reads from blobs on this machine, or in place from a share.
std::unique_ptr<Source> open_grid_file(const File& file, const Setup& setup);

class GridFiles final : public Files {
 public:
  GridFiles(const std::vector<File>& files, const Setup& setup);

  // An absolute name, such as a link in a file may hold, means the file whose name is its longest ending.
  const File* find(const std::string& name) const;

  bool is_file(const std::string& name) const override { return find(name) != nullptr; }
  bool is_folder(const std::string& name) const override;
  std::vector<std::string> list(const std::string& folder) const override;
  std::unique_ptr<Source> open(const std::string& name) const override;

 private:
  const Setup& setup_;
  std::map<std::string, File> files_;
};

}  // namespace traygrid::runner
