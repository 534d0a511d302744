#include "cli/submit/hashing.hpp"

#include "cli/terminal/progress.hpp"
#include "common/base/error.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/parallel.hpp"
#include "common/protocol/json.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr unsigned most_threads = 16;
constexpr std::uint64_t buffer_bytes = 256 << 10;  // Small enough to be hashed from the processor's cache.

struct Hashed {
  std::string stamp;
  std::vector<Part> parts;

  BOOST_DESCRIBE_CLASS(Hashed, (), (stamp, parts), (), ())
};

fs::path cache_file(const std::string& path) { return cache_folder() / "hashes-1" / sha256(path); }

// The cache only saves time, so whatever goes wrong with it counts as a miss.
std::optional<Hashed> recall(const std::string& path, const FileStamp& stamp) {
  try {
    auto cached = from_json<Hashed>(read_file(cache_file(path)));
    return cached.stamp == stamp.text ? std::optional(std::move(cached)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool remember(const std::string& path, const Hashed& hashed) {
  try {
    fs::create_directories(cache_file(path).parent_path());
    write_file(cache_file(path), to_json(hashed));
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

FileStamp require_stamp(const std::string& path) {
  if (const auto stamp = stamp_of(path)) return *stamp;
  throw bad_input("{} has gone", path);
}

// Calls `take` with one bufferful of the range after another.
void read_through(const std::string& path, std::uint64_t offset, std::uint64_t size, std::string& buffer,
                  const std::function<void(std::string_view)>& take) {
  try {
    const DiskFile file(path, DiskFile::Mode::read);
    for (const std::uint64_t end = offset + size; offset < end; offset += buffer.size()) {
      buffer.resize(std::min<std::uint64_t>(buffer.size(), end - offset));
      if (file.read_at(offset, buffer) != buffer.size())
        throw bad_input("{} became shorter while it was being read", path);
      take(buffer);
    }
  } catch (const Error& error) {
    throw bad_input("{}", error.what());
  }
}

struct Piece {
  const std::string* path = nullptr;
  std::uint64_t offset = 0;
  Part* part = nullptr;
};

void hash_pieces(const std::vector<Piece>& pieces, unsigned threads, const std::stop_token& stop) {
  std::uint64_t bytes = 0;
  for (const Piece& piece : pieces) bytes += piece.part->size;
  Progress progress("hashing", Progress::Unit::bytes, bytes);
  for_each_parallel(pieces.size(), std::min({threads, std::thread::hardware_concurrency(), most_threads}),
                    [&](std::size_t i) {
                      if (stop.stop_requested()) throw unavailable("interrupted");
                      const Piece& piece = pieces[i];
                      piece.part->sha256 = hash_range(*piece.path, piece.offset, piece.part->size);
                      progress.advance(piece.part->size);
                    });
}

}  // namespace

void hash_files(const std::vector<File*>& files, std::optional<int> cpus, const std::stop_token& stop) {
  std::map<std::string, Hashed> by_path;
  for (const File* file : files) by_path[file->path];

  std::vector<Piece> pieces;
  std::map<std::string, FileStamp> unknown;
  for (auto& [path, hashed] : by_path) {
    const FileStamp stamp = require_stamp(path);
    if (auto cached = recall(path, stamp)) {
      hashed = std::move(*cached);
      continue;
    }
    unknown[path] = stamp;
    const std::uint64_t size = fs::file_size(path);
    hashed = {stamp.text, std::vector<Part>((size + blob_bytes - 1) / blob_bytes)};
    for (std::uint64_t offset = 0; Part & part : hashed.parts) {
      part.size = std::min<std::uint64_t>(blob_bytes, size - offset);
      pieces.push_back({&path, std::exchange(offset, offset + part.size), &part});
    }
  }
  hash_pieces(pieces, cpus.value_or(most_threads), stop);

  for (const auto& [path, stamp] : unknown) {
    if (require_stamp(path).text != stamp.text)
      throw bad_input("{} is still being written: submit again when it is complete", path);
    if (stamp.settled) remember(path, by_path.at(path));
  }
  for (File* file : files) file->parts = by_path.at(file->path).parts;
}

std::string read_range(const std::string& path, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  read_through(path, offset, size, bytes, [](std::string_view /*all*/) {});
  return bytes;
}

std::string hash_range(const std::string& path, std::uint64_t offset, std::uint64_t size) {
  Sha256 hash;
  std::string buffer(std::min(buffer_bytes, size), '\0');
  read_through(path, offset, size, buffer, [&](std::string_view bytes) { hash.add(bytes); });
  return hash.finish();
}

}  // namespace traygrid::cli
