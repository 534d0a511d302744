// The grid's files as apps see them.
#pragma once

#include <map>

#include "kernels/kit/files.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

// Reads from blobs on this machine, or in place from a share.
std::unique_ptr<Source> open_grid_file(const File& file, const Setup& setup);

// Throws bad_input if the file lies in place, and is no longer what the job was submitted with.
void require_unchanged(const File& file);

// Reads a range of the source, a megabyte at a time.
void for_each_piece(const Source& source, std::uint64_t first, std::uint64_t end,
                    const std::function<void(std::string_view)>& take);

inline void append_range(const Source& source, std::uint64_t first, std::uint64_t end,
                         const std::string& name, Outputs& outputs) {
  for_each_piece(source, first, end,
                 [&](std::string_view piece) { outputs.append(name, std::as_bytes(std::span(piece))); });
}

inline void append_all(const Source& source, const std::string& name, Outputs& outputs) {
  append_range(source, 0, source.size(), name, outputs);
}

class GridFiles final : public Files {
 public:
  GridFiles(const std::vector<File>& files, const Setup& setup);

  // An absolute name is a path on the submitter's machine. If the job does not say where its inputs lay
  // there, it means the file whose name is its longest ending.
  const File* find(const std::string& name) const;

  bool is_file(const std::string& name) const override { return find(name) != nullptr; }
  bool is_folder(const std::string& name) const override;
  std::vector<std::string> list(const std::string& folder) const override;
  std::unique_ptr<Source> open(const std::string& name) const override;
  std::string full_name(const std::string& name) const override;
  std::string working_folder() const override { return setup_.job.working_folder; }

 private:
  // `name` as the job would spell it. It stays absolute if it leads out of the inputs' folder.
  std::string own_name(const std::string& name) const;

  const Setup& setup_;
  std::map<std::string, File> files_;
};

}  // namespace traygrid::runner
