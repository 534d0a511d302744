#include "worker/agent/blob_cache.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/parallel.hpp"
#include "worker/agent/patience.hpp"
#include "worker/runner/room.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t parallel_fetches = 3;

std::string stamp_text(const fs::path& path) { return stamp_of(path).value_or(FileStamp{"absent"}).text; }

void store(const fs::path& path, std::string_view bytes) {
  try {
    fs::create_directories(path.parent_path());
    write_file(path, bytes);
  } catch (const std::runtime_error& error) {
    std::error_code ignored;
    fs::remove(path, ignored);
    throw unavailable("{}", error.what());
  }
}

}  // namespace

BlobCache::BlobCache(fs::path folder, std::uint64_t limit_bytes, MasterClient& master)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes), master_(master) {
  fs::create_directories(folder_);
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder_)) {
    const std::string name = file.path().filename().string();
    if (file.is_regular_file() && is_sha256(name)) total_bytes_ += entries_[name].size = file.file_size();
  }
  trim(allowance());
}

BlobCache::Hold BlobCache::obtain(std::vector<Part> blobs, const std::stop_token& stop) {
  check_parts(blobs);
  std::unique_lock lock(mutex_);
  Hold held = hold(blobs);
  lock.unlock();
  std::erase_if(blobs, [&](const Part& blob) { return is_known_sound(blob); });
  for_each_parallel(blobs.size(), parallel_fetches, [&](std::size_t i) { make_sound(blobs[i], stop); });
  return held;
}

bool BlobCache::lacks_most_of(const std::vector<Part>& blobs) {
  const std::scoped_lock lock(mutex_);
  std::uint64_t sound_bytes = 0;
  for (const Part& blob : blobs) {
    const auto found = entries_.find(blob.sha256);
    if (found != entries_.end() && !found->second.good_stamp.empty()) sound_bytes += blob.size;
  }
  return 2 * sound_bytes < size_of(blobs);
}

BlobCache::Hold BlobCache::adopt(const std::string& name, std::uint64_t bytes, std::function<void()> remove) {
  const std::scoped_lock lock(mutex_);
  total_bytes_ += bytes;
  entries_[name] = {.size = bytes, .remove = std::move(remove)};
  return hold({{name, bytes}});
}

BlobCache::Hold BlobCache::hold_if_there(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(name) ? hold({{name, entries_.at(name).size}}) : nullptr;
}

BlobCache::Hold BlobCache::hold(std::vector<Part> blobs) {
  const std::uint64_t limit_bytes = allowance();
  for (const Part& blob : blobs) {
    Entry& entry = entries_[blob.sha256];
    total_bytes_ += blob.size - std::exchange(entry.size, blob.size);
    entry.last_use = ++uses_;
    ++entry.holds;
  }
  trim(limit_bytes);
  return {new std::vector(std::move(blobs)), [this](const std::vector<Part>* released) {
            const std::unique_ptr<const std::vector<Part>> owned(released);
            const std::scoped_lock lock(mutex_);
            for (const Part& blob : *released) --entries_.at(blob.sha256).holds;
          }};
}

bool BlobCache::is_known_sound(const Part& blob) {
  const std::string stamp = stamp_text(blob_path(folder_, blob.sha256));
  const std::scoped_lock lock(mutex_);
  return entries_.at(blob.sha256).good_stamp == stamp;
}

// One thread at a time works on a blob; the others then find it sound.
void BlobCache::make_sound(const Part& blob, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_.at(blob.sha256);
  if (!freed_.wait(lock, stop, [&] { return !entry.busy; })) throw unavailable("the fetch was stopped");
  entry.busy = true;
  lock.unlock();
  const auto free = [&](Entry* freed) {
    const std::scoped_lock relock(mutex_);
    freed->busy = false;
    freed_.notify_all();
  };
  const std::unique_ptr<Entry, decltype(free)> turn(&entry, free);

  if (is_known_sound(blob)) return;
  check_or_fetch(blob, stop);
  const std::string stamp = stamp_text(blob_path(folder_, blob.sha256));
  const std::scoped_lock relock(mutex_);
  entry.good_stamp = stamp;
}

// A file that a crash cut short fails the check like any other, so nothing here needs to be atomic.
void BlobCache::check_or_fetch(const Part& blob, const std::stop_token& stop) {
  const fs::path path = blob_path(folder_, blob.sha256);
  std::error_code ignored;
  if (fs::file_size(path, ignored) == blob.size && sha256(read_file(path)) == blob.sha256) return;
  std::string bytes;
  keep_trying("fetch a pack's input", stop, [&] { bytes = master_.get_part(blob, stop); });
  runner::with_room(
      runner::least_wait_for_room, [&] { store(path, bytes); }, stop);
}

// At most half of the room that there is for it, since packs need some too.
std::uint64_t BlobCache::allowance() const {
  std::error_code unknown;
  return std::min<std::uint64_t>(limit_bytes_, total_bytes_ / 2 + fs::space(folder_, unknown).available / 2);
}

void BlobCache::trim(std::uint64_t limit_bytes) {
  if (total_bytes_ <= limit_bytes) return;
  std::multimap<std::uint64_t, std::string> by_age;
  for (const auto& [name, entry] : entries_) {
    if (entry.holds == 0) by_age.emplace(entry.last_use, name);
  }
  for (const auto& [last_use, name] : by_age) {
    if (total_bytes_ <= limit_bytes) return;
    const Entry entry = std::move(entries_.extract(name).mapped());
    std::error_code ignored;
    entry.remove ? entry.remove() : void(fs::remove(blob_path(folder_, name), ignored));
    total_bytes_ -= entry.size;
  }
}

}  // namespace traygrid::agent
