#include "worker/runner/core/result_writer.hpp"

#include <algorithm>

#include "worker/runner/core/room.hpp"

namespace traygrid::runner {
namespace {

constexpr std::size_t max_inline_part_bytes = 4 << 10;
constexpr std::size_t max_inline_result_bytes = 64 << 10;

}  // namespace

void ResultWriter::append(const std::string& name, std::span<const std::byte> bytes) {
  add(open_[name], {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

File ResultWriter::finish(const std::string& name) {
  end_part(open_[name]);
  File file{name, std::move(open_[name].parts)};
  open_.erase(file.name);
  return file;
}

std::vector<File> ResultWriter::finish_all() {
  std::vector<File> files;
  while (!open_.empty()) files.push_back(finish(open_.begin()->first));
  return files;
}

std::vector<Part> ResultWriter::store(std::string_view bytes) {
  if (bytes.empty()) return {};
  Open stream;
  add(stream, bytes);
  end_part(stream);
  return std::move(stream.parts);
}

// Not every file system has links.
void ResultWriter::link(const std::filesystem::path& file, const Part& blob) const {
  const std::filesystem::path name = folder_ / blob.sha256;
  patiently([&] {
    std::filesystem::create_directories(folder_);
    remove_entry(name);
    std::error_code no_links;
    std::filesystem::create_hard_link(file, name, no_links);
    if (no_links) std::filesystem::copy_file(file, name);
  });
}

void ResultWriter::add(Open& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, blob_bytes - file.size);
    if (!file.draft && file.size + piece.size() > max_inline_part_bytes) spill(file);
    if (file.draft) {
      patiently([&] { file.draft->write_at(file.size, piece); });
    } else {
      file.held += piece;
    }
    file.hash.add(piece);
    file.size += piece.size();
    bytes.remove_prefix(piece.size());
    if (file.size == blob_bytes) end_part(file);
  }
}

void ResultWriter::spill(Open& file) {
  patiently([&] {
    if (drafts_ == 0) std::filesystem::create_directories(folder_);
    file.draft.emplace(folder_ / ("draft-" + std::to_string(drafts_)), DiskFile::Mode::create_private);
    file.draft->write_at(0, file.held);
  });
  file.held.clear();
  ++drafts_;
}

void ResultWriter::end_part(Open& file) {
  if (file.size == 0) return;
  if (!file.draft && inline_bytes_ + file.size > max_inline_result_bytes) spill(file);
  const std::string name = std::exchange(file.hash, {}).finish();
  if (file.draft) {
    patiently([&] { rename_entry(file.draft->path(), folder_ / name); });
    file.draft.reset();
    file.parts.push_back({name, file.size});
  } else {
    inline_bytes_ += file.size;
    file.parts.push_back(inline_part(std::exchange(file.held, {})));
  }
  file.size = 0;
}

void ResultWriter::patiently(const std::function<void()>& write) const {
  const auto age = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - born_);
  with_room(std::max(age, least_wait_for_room), write);
}

}  // namespace traygrid::runner
