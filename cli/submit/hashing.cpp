#include "cli/submit/hashing.hpp"

#include <atomic>

#include "cli/submit/writers.hpp"
#include "cli/terminal/progress.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/os/file_times.hpp"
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
  bool had_no_writers = false;  // Version 0.1 did not ask, so its entries are of no use.

  BOOST_DESCRIBE_CLASS(Hashed, (), (stamp, parts, had_no_writers), (), ())
};

fs::path cache_file(const std::string& path) { return cache_folder() / "hashes-1" / sha256(path); }

// The cache only saves time, so whatever goes wrong with it counts as a miss.
std::optional<Hashed> recall(const std::string& path, const FileStamp& stamp) {
  auto cached = or_nothing([&] { return from_json<Hashed>(read_file(cache_file(path))); });
  return cached && cached->had_no_writers && cached->stamp == stamp.text ? cached : std::nullopt;
}

void remember(const std::string& path, const Hashed& hashed) try {
  fs::create_directories(cache_file(path).parent_path());
  write_file(cache_file(path), to_json(hashed));
} catch (const std::runtime_error&) {  // The next submission hashes the file again.
}

FileStamp require_stamp(const std::string& path) {
  if (const auto stamp = stamp_of(path)) return *stamp;
  throw bad_input("{} has gone", path);
}

// Calls `take` with one bufferful of the range after another.
void read_through(const std::string& path, std::uint64_t offset, std::uint64_t size, std::string& buffer,
                  const std::function<void(std::string_view)>& take) {
  on_local_disk([&] {
    const DiskFile file(path, DiskFile::Mode::read);
    for (const std::uint64_t end = offset + size; offset < end; offset += buffer.size()) {
      buffer.resize(std::min<std::uint64_t>(buffer.size(), end - offset));
      if (file.read_at(offset, buffer) != buffer.size())
        throw bad_input("{} became shorter while it was being read", path);
      take(buffer);
    }
  });
}

std::string hash_range(const std::string& path, std::uint64_t offset, std::uint64_t size) {
  Sha256 hash;
  std::string buffer(std::min(buffer_bytes, size), '\0');
  read_through(path, offset, size, buffer, [&](std::string_view bytes) { hash.add(bytes); });
  return hash.finish();
}

struct Piece {
  const std::string* path = nullptr;
  std::uint64_t offset = 0;
  Part* part = nullptr;
};

void add_pieces(const std::string& path, std::vector<Part>& parts, std::vector<Piece>& pieces) {
  for (std::uint64_t offset = 0; Part & part : parts)
    pieces.push_back({&path, std::exchange(offset, offset + part.size), &part});
}

// Gives each part its hash or, if it has one, holds it against that. Returns the path of one that differs.
const std::string* hash_pieces(const std::vector<Piece>& pieces, std::optional<int> cpus,
                               const std::stop_token& stop) {
  std::uint64_t bytes = 0;
  for (const Piece& piece : pieces) bytes += piece.part->size;
  Progress progress("hashing", Progress::Unit::bytes, bytes);
  std::atomic<const std::string*> differing = nullptr;
  const unsigned threads = cpus.value_or(most_threads);
  for_each_parallel(pieces.size(), std::min({threads, std::thread::hardware_concurrency(), most_threads}),
                    [&](std::size_t i) {
                      if (stop.stop_requested()) throw unavailable("interrupted");
                      const auto& [path, offset, part] = pieces[i];
                      const std::string hash = hash_range(*path, offset, part->size);
                      if (part->is_blob() && part->sha256 != hash) differing = path;
                      part->sha256 = hash;
                      progress.advance(part->size);
                    });
  return differing;
}

std::vector<Part> unhashed_parts(std::uint64_t size) {
  std::vector<Part> parts;
  for (std::uint64_t offset = 0; offset < size; offset += blob_bytes)
    parts.push_back({.size = std::min<std::uint64_t>(blob_bytes, size - offset)});
  return parts;
}

}  // namespace

// A file whose stamp might not show a change is read twice.
void hash_files(const std::vector<File*>& files, std::optional<int> cpus, const std::stop_token& stop) {
  std::map<std::string, Hashed> by_path;
  for (const File* file : files) by_path[file->path];

  std::vector<Piece> pieces;
  std::vector<Piece> doubted;
  std::vector<const std::string*> unknown;
  for (auto& [path, hashed] : by_path) {
    const FileStamp stamp = require_stamp(path);
    if (auto cached = recall(path, stamp)) {
      hashed = std::move(*cached);
      continue;
    }
    unknown.push_back(&path);
    hashed = {stamp.text, unhashed_parts(fs::file_size(path)), stamp.settled && has_no_writers(path)};
    add_pieces(path, hashed.parts, pieces);
  }
  hash_pieces(pieces, cpus, stop);
  for (const std::string* path : unknown) {
    Hashed& hashed = by_path.at(*path);
    hashed.had_no_writers = hashed.had_no_writers && has_no_writers(*path);
    if (!hashed.had_no_writers) add_pieces(*path, hashed.parts, doubted);
  }
  if (const std::string* path = hash_pieces(doubted, cpus, stop)) throw still_being_written(*path);

  for (File* file : files) {
    file->parts = by_path.at(file->path).parts;
    if (file->modified_us != 0) file->modified_us = modified_us_of(file->path);
  }
  for (const auto& [path, hashed] : by_path) {
    if (require_stamp(path).text != hashed.stamp) throw still_being_written(path);
  }
  for (const std::string* path : unknown) {
    if (by_path.at(*path).had_no_writers && times_show_new_writers(*path)) remember(*path, by_path.at(*path));
  }
}

Error still_being_written(const std::string& path) {
  return bad_input("{} is still being written: submit again when it is complete", path);
}

bool has_parts(const File& file, std::optional<int> cpus) {
  std::vector<Part> parts = file.parts;
  std::vector<Piece> pieces;
  add_pieces(file.path, parts, pieces);
  return hash_pieces(pieces, cpus, {}) == nullptr;
}

bool holds_part(const std::string& path, std::uint64_t offset, const Part& part) {
  try {
    return part.is_blob() ? hash_range(path, offset, part.size) == part.sha256
                          : inline_part(read_range(path, offset, part.size)).data == part.data;
  } catch (const Error&) {
    return false;
  }
}

std::string read_range(const std::string& path, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  read_through(path, offset, size, bytes, [](std::string_view /*all*/) {});
  return bytes;
}

}  // namespace traygrid::cli
