#include "worker/runner/core/spool.hpp"

#include <span>

#include "worker/runner/core/room.hpp"

namespace traygrid::runner {
namespace {

constexpr std::size_t most_held_bytes = 1 << 20;

}  // namespace

void Spool::append(std::string_view bytes) {
  has_overflowed_ |= bytes.size() > room_bytes_;
  bytes = bytes.substr(0, room_bytes_);
  room_bytes_ -= bytes.size();
  recent_.append(bytes);
  held_ += bytes;
  if (held_.size() >= most_held_bytes) try_to_fit([&] { write_out(); });
}

bool Spool::is_stalled() const { return held_.size() >= most_held_bytes; }

Spool::Flow Spool::flow() const {
  if (has_overflowed_) return Flow::overflowed;
  return is_stalled() ? Flow::stalled : Flow::free;
}

// A write that fails changes nothing here, so it can be repeated.
void Spool::write_out() {
  while (!held_.empty()) {
    if (!draft_) {
      std::filesystem::create_directories(folder_);
      draft_.emplace(path_of(blobs_.size()), DiskFile::Mode::create_private);
    }
    const std::string_view piece = std::string_view(held_).substr(0, blob_bytes - draft_bytes_);
    draft_->write_at(draft_bytes_, piece);
    draft_hash_.add(piece);
    draft_bytes_ += piece.size();
    held_.erase(0, piece.size());
    if (draft_bytes_ == blob_bytes) end_blob();
  }
}

void Spool::end_blob() {
  draft_.reset();
  blobs_.push_back({std::exchange(draft_hash_, {}).finish(), std::exchange(draft_bytes_, 0)});
}

std::vector<Part> Spool::copy_to(ResultWriter& writer) const {
  std::vector<Part> parts = blobs_;
  for (std::size_t i = 0; i < blobs_.size(); ++i) writer.link(path_of(i), blobs_[i]);
  if (draft_bytes_ == 0 && held_.empty()) return parts;

  const std::string name = "stdout";
  if (draft_) {
    const DiskFile draft(draft_->path(), DiskFile::Mode::read);
    std::string piece;
    for (std::uint64_t offset = 0; offset < draft_bytes_; offset += piece.size()) {
      piece.resize(std::min<std::uint64_t>(most_held_bytes, draft_bytes_ - offset));
      if (draft.read_at(offset, piece) != piece.size()) throw unavailable("its stdout was cut short on disk");
      writer.append(name, std::as_bytes(std::span(piece)));
    }
  }
  writer.append(name, std::as_bytes(std::span(held_)));
  for (Part& part : writer.finish(name).parts) parts.push_back(std::move(part));
  return parts;
}

std::vector<Part> Spool::move_to(ResultWriter& writer) {
  if (draft_) writer.patiently([&] { write_out(); });
  if (draft_) end_blob();
  return copy_to(writer);
}

}  // namespace traygrid::runner
