#include "worker/runner/core/grid_files.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/shares.hpp"
#include "kernels/host/local_files.hpp"
#include "worker/runner/core/late_blobs.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// A blob is opened for each read: a large file has more of them than a process may hold open.
//
// A command's files are read from end to end by one thread, so their blobs are hashed on the way.
class PartsSource final : public Source {
 public:
  PartsSource(File file, const Setup& setup)
      : file_(std::move(file)),
        blob_folder_(setup.sandbox.blob_folder),
        checks_(execution_of(setup.job).copies_inputs) {
    for (const Part& part : file_.parts) ends_.push_back(size() + part.size);
  }

  std::uint64_t size() const override { return ends_.empty() ? 0 : ends_.back(); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    if (offset > size() || bytes.size() > size() - offset) {
      throw bad_input("{} is cut short: it has {} bytes, and {} are needed", file_.name, size(),
                      offset + bytes.size());
    }
    std::span rest(reinterpret_cast<char*>(bytes.data()), bytes.size());
    while (!rest.empty()) {
      const auto end = std::ranges::upper_bound(ends_, offset);
      const Part& part = file_.parts[end - ends_.begin()];
      const std::size_t count = std::min(rest.size(), *end - offset);
      read_part(part, offset - (*end - part.size), rest.first(count));
      offset += count;
      rest = rest.subspan(count);
    }
  }

 private:
  void read_part(const Part& part, std::uint64_t offset, std::span<char> bytes) const {
    if (is_gap(part)) {
      throw bad_input(
          "the pack read a part of {} that is not among the reads that its plan named: this is a fault of "
          "the "
          "app, so please report it",
          file_.name);
    }
    if (part.is_blob()) await_blob(part);
    if (!part.is_blob()) {
      from_base64(part.data).copy(bytes.data(), bytes.size(), offset);
    } else if (sandbox::read_blob(blob_folder_, part.sha256, offset, bytes) != bytes.size()) {
      throw unavailable("this machine's copy of {} is cut short", file_.name);
    } else if (checks_) {
      check(part, offset, {bytes.data(), bytes.size()});
    }
  }

  void check(const Part& blob, std::uint64_t offset, std::string_view bytes) const {
    if (offset == 0) progress_ = {.blob = &blob};
    if (progress_.blob != &blob || progress_.bytes != offset) return;
    progress_.hash.add(bytes);
    progress_.bytes += bytes.size();
    if (progress_.bytes == blob.size && progress_.hash.finish() != blob.sha256)
      throw unavailable("this machine's copy of {} is damaged", file_.name);
  }

  // How far a blob has been read from its first byte.
  struct Progress {
    const Part* blob = nullptr;
    std::uint64_t bytes = 0;
    Sha256 hash;
  };

  File file_;
  fs::path blob_folder_;
  bool checks_;
  mutable Progress progress_;
  std::vector<std::uint64_t> ends_;
};

// How the names of the files under `folder` begin.
std::string prefix_of(const std::string& folder) {
  const std::string prefix = (fs::path(folder) / "").lexically_normal().generic_string();
  return prefix == "." || prefix == "./" ? "" : prefix;
}

}  // namespace

std::unique_ptr<Source> open_grid_file(const File& file, const Setup& setup) {
  if (file.path.empty()) return std::make_unique<PartsSource>(file, setup);
  if (!lies_within(file.path, std::vector<fs::path>(setup.shares.begin(), setup.shares.end()))) {
    throw unavailable("this worker does not share {}", file.path);
  }
  require_unchanged(file);
  try {
    return open_local_file(file.path);
  } catch (const Error& error) {
    throw unavailable("{}", error.what());  // Another worker's account may be allowed to.
  }
}

void require_unchanged(const File& file) {
  if (file.path.empty()) return;
  std::error_code error;
  const std::uint64_t size = fs::file_size(file.path, error);
  if (error) throw unavailable("this worker cannot read {}: {}", file.path, error.message());
  const bool resized = !file.parts.empty() && size != size_of(file.parts);
  if (!resized && (file.modified_at == 0 || file.modified_at == modification_time(file.path))) return;
  throw bad_input("{} has changed since the job was submitted ({}): submit it again", file.path,
                  resized ? fmt::format("it had {} bytes, and has {}", size_of(file.parts), size)
                          : "it has another modification time");
}

void for_each_piece(const Source& source, std::uint64_t first, std::uint64_t end,
                    const std::function<void(std::string_view)>& take) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  std::string piece;
  for (std::uint64_t offset = first; offset < end; offset += piece.size()) {
    piece.resize(std::min(piece_bytes, end - offset));
    source.read(offset, std::as_writable_bytes(std::span(piece)));
    take(piece);
  }
}

GridFiles::GridFiles(const std::vector<File>& files, const Setup& setup) : setup_(setup) {
  for (const File& file : files) {
    if (!files_.emplace(file.name, file).second)
      throw bad_input("two files of the job are named {}", file.name);
  }
}

std::string GridFiles::full_name(const std::string& name) const {
  const std::string& folder = setup_.job.inputs_folder;
  return folder.empty() ? name : (fs::path(folder) / name).lexically_normal().generic_string();
}

std::string GridFiles::own_name(const std::string& name) const {
  const std::string full = fs::path(full_name(name)).lexically_normal().generic_string();
  const std::string root = prefix_of(setup_.job.inputs_folder);
  if (full + '/' == root) return {};
  return full.starts_with(root) ? full.substr(root.size()) : full;
}

const File* GridFiles::find(const std::string& name) const {
  const std::string normal = own_name(name);
  const bool by_ending = normal.starts_with('/') && setup_.job.inputs_folder.empty();
  for (std::size_t start = 0;;) {
    if (const auto found = files_.find(normal.substr(start)); found != files_.end()) return &found->second;
    start = normal.find('/', start) + 1;
    if (start == 0 || !by_ending) return nullptr;
  }
}

bool GridFiles::is_folder(const std::string& name) const {
  const std::string prefix = prefix_of(own_name(name));
  const auto first = files_.lower_bound(prefix);
  return first != files_.end() && first->first.starts_with(prefix);
}

std::vector<std::string> GridFiles::list(const std::string& folder) const {
  const std::string prefix = prefix_of(own_name(folder));
  std::vector<std::string> names;
  for (auto file = files_.upper_bound(prefix); file != files_.end() && file->first.starts_with(prefix);
       ++file) {
    if (file->first.find('/', prefix.size()) == std::string::npos) names.push_back(file->first);
  }
  return names;
}

std::unique_ptr<Source> GridFiles::open(const std::string& name) const {
  const File* file = find(name);
  if (file == nullptr) throw bad_input("{} is not among the job's files", name);
  return open_grid_file(*file, setup_);
}

}  // namespace traygrid::runner
