// A job's inputs, of which a pack may read only the blobs that its plan named. A worker fetches no others, so
// the same reads are refused where the files happen to be at hand.
#pragma once

#include <atomic>
#include <set>

#include "kernels/kit/files.hpp"
#include "worker/runner/core/grid_files.hpp"

namespace traygrid::runner {

class PackInputs final : public Files {
 public:
  explicit PackInputs(const Setup& setup);

  // The blobs that the extents touch, each once. Throws bad_input for a file that is no input.
  std::vector<Part> blobs_under(const std::vector<FileExtent>& extents) const;
  // Holds for sources that are open already, too. Nothing allows all. Call it between packs.
  void allow(const std::optional<std::vector<Part>>& blobs);

  // The step can open these pieces of the job's feed, and no others.
  void set_pieces(const std::vector<NumberedPiece>& pieces);

  // Throws bad_input if a file that has been read in place since the last call has changed.
  void require_unchanged() const;

  bool is_file(const std::string& name) const override {
    return pieces_.contains(name) || files_.is_file(name);
  }
  bool is_folder(const std::string& name) const override { return files_.is_folder(name); }
  std::vector<std::string> list(const std::string& folder) const override { return files_.list(folder); }
  std::unique_ptr<Source> open(const std::string& name) const override;
  std::string full_name(const std::string& name) const override { return files_.full_name(name); }
  std::string working_folder() const override { return files_.working_folder(); }

 private:
  class GuardedSource;

  std::span<const Part> parts_under(const File& file, std::uint64_t offset, std::uint64_t size) const;

  const Setup& setup_;
  GridFiles files_;
  std::map<std::string, FeedPiece> pieces_;                      // By their names.
  std::map<std::string, std::vector<std::uint64_t>> part_ends_;  // By the name of the file.
  std::optional<std::set<std::string>> allowed_;
  mutable std::map<const File*, std::atomic<bool>> was_read_;
};

}  // namespace traygrid::runner
