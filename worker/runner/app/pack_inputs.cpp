#include "worker/runner/app/pack_inputs.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/kit/feed.hpp"

namespace traygrid::runner {

class PackInputs::GuardedSource final : public Source {
 public:
  GuardedSource(const PackInputs& inputs, const File& file, std::unique_ptr<Source> source)
      : inputs_(inputs), file_(file), source_(std::move(source)) {}

  std::uint64_t size() const override { return source_->size(); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const auto is_allowed = [&](const Part& part) {
      return !part.is_blob() || inputs_.allowed_->contains(part.sha256);
    };
    if (inputs_.allowed_ &&
        !std::ranges::all_of(inputs_.parts_under(file_, offset, bytes.size()), is_allowed)) {
      throw bad_input(
          "the pack read {} bytes at {} of {}, which is not among the reads that its plan named: this is a "
          "fault of the app, so please report it",
          bytes.size(), offset, file_.name);
    }
    inputs_.was_read_.at(&file_) = true;
    source_->read(offset, bytes);
  }

 private:
  const PackInputs& inputs_;
  const File& file_;
  std::unique_ptr<Source> source_;
};

PackInputs::PackInputs(const Setup& setup) : setup_(setup), files_(setup.job.inputs, setup) {
  for (const File& file : setup.job.inputs) {
    was_read_[files_.find(file.name)] = false;
    std::vector<std::uint64_t>& ends = part_ends_[file.name];
    for (const Part& part : file.parts) ends.push_back((ends.empty() ? 0 : ends.back()) + part.size);
  }
}

std::vector<Part> PackInputs::blobs_under(const std::vector<FileExtent>& extents) const {
  std::vector<Part> blobs;
  std::set<std::string_view> seen;
  for (const FileExtent& extent : extents) {
    const File* file = files_.find(extent.file);
    if (file == nullptr)
      throw bad_input("the plan reads {}, which is not among the job's files", extent.file);
    for (const Part& part : parts_under(*file, extent.offset, extent.size)) {
      if (part.is_blob() && seen.insert(part.sha256).second) blobs.push_back(part);
    }
  }
  return blobs;
}

void PackInputs::allow(const std::optional<std::vector<Part>>& blobs) {
  allowed_.reset();
  if (!blobs) return;
  allowed_.emplace();
  for (const Part& blob : *blobs) allowed_->insert(blob.sha256);
}

void PackInputs::set_pieces(const std::vector<NumberedPiece>& pieces) {
  pieces_.clear();
  for (const NumberedPiece& piece : pieces) pieces_[tg::piece_name(piece.number)] = {piece.parts, piece.path};
}

void PackInputs::require_unchanged() const {
  for (auto& [file, was_read] : was_read_) {
    if (was_read.exchange(false)) runner::require_unchanged(*file);
  }
}

std::unique_ptr<Source> PackInputs::open(const std::string& name) const {
  if (pieces_.contains(name)) return open_grid_file(pieces_.at(name).as_file(name), setup_);
  std::unique_ptr<Source> source = files_.open(name);
  return std::make_unique<GuardedSource>(*this, *files_.find(name), std::move(source));
}

std::span<const Part> PackInputs::parts_under(const File& file, std::uint64_t offset,
                                              std::uint64_t size) const {
  const std::vector<std::uint64_t>& ends = part_ends_.at(file.name);
  const auto first = std::ranges::upper_bound(ends, offset);
  if (size == 0 || first == ends.end()) return {};
  const auto last = std::lower_bound(first, ends.end(), offset + std::min(size, ends.back() - offset));
  return std::span(file.parts).subspan(first - ends.begin(), last - first + 1);
}

}  // namespace traygrid::runner
