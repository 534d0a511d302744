#include "worker/agent/blob_cache.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/parallel.hpp"
#include "worker/agent/stored_files.hpp"
#include "worker/membership/patience.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;

// Three whole blobs are under way at once. Of smaller ones, such as a feed's, more can be without delaying
// the first, and a fast link needs the cores.
std::size_t parallel_fetches(const std::vector<Part>& blobs) {
  constexpr std::size_t least = 3;
  const std::size_t most = std::clamp<std::size_t>(std::thread::hardware_concurrency() / 2, least, 8);
  return std::clamp<std::size_t>(least * blob_bytes * blobs.size() / (size_of(blobs) + 1), least, most);
}

std::string stamp_text(const fs::path& path) { return stamp_of(path).value_or(FileStamp{"absent"}).text; }

// A core hashes a byte in about a nanosecond.
Time oldest_trusted_check(const std::vector<Part>& blobs) {
  constexpr std::chrono::nanoseconds trust_per_byte{20};
  return Time::clock::now() - trust_per_byte * static_cast<std::int64_t>(size_of(blobs));
}

}  // namespace

BlobCache::BlobCache(fs::path folder, std::uint64_t limit_bytes, MasterClient& master)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes), master_(master) {
  try {
    restore_folder(folder_);
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder_)) {
      const std::string name = file.path().filename().string();
      if (file.is_regular_file() && is_sha256(name)) total_bytes_ += entries_[name].size = file.file_size();
    }
  } catch (const fs::filesystem_error& error) {
    log::warn("cannot read all of the cache: {}", error.what());
  }
  trim(allowance());
}

BlobCache::Hold BlobCache::obtain(std::vector<Part> blobs, const std::stop_token& stop,
                                  std::optional<Time> hashed_since) {
  check_parts(blobs);
  std::unique_lock lock(mutex_);
  Hold held = hold(std::move(blobs));
  lock.unlock();
  for_each_doubtful(*held, hashed_since.value_or(oldest_trusted_check(*held)), stop, [&](const Part& blob) {
    if (!inspect(blob)) fetch(blob, stop);
  });
  return held;
}

// A runner that was started before the folder was made again finds no blob in it, and fails.
bool BlobCache::have_been_sound(std::vector<Part> blobs, Time since, bool thorough,
                                const std::stop_token& stop) {
  if (blobs.empty()) return true;
  std::unique_lock lock(mutex_);
  std::erase_if(blobs, [&](const Part& blob) {
    return !entries_.contains(blob.sha256) || entries_.at(blob.sha256).hashed_at == Time();
  });
  const auto was_damaged = [&](const Part& blob) { return entries_.at(blob.sha256).damaged_until >= since; };
  if ((thorough && folder_made_at_ >= since) || std::ranges::any_of(blobs, was_damaged)) return false;
  const Hold held = hold(std::move(blobs));
  lock.unlock();
  for_each_doubtful(*held, thorough ? Time::clock::now() : oldest_trusted_check(*held), stop,
                    [&](const Part& blob) { inspect(blob); });
  const std::scoped_lock relock(mutex_);
  return std::ranges::none_of(*held, was_damaged);
}

void BlobCache::restore_own_folder() {
  const std::scoped_lock lock(mutex_);
  try {
    if (!restore_folder(folder_)) return;
    ++times_damaged_;
    folder_made_at_ = Time::clock::now();
  } catch (const fs::filesystem_error& error) {
    log::warn("cannot make the cache's folder again: {}", error.what());
  }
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
  entries_[name].remove = std::move(remove);
  return hold({{name, bytes}});
}

BlobCache::Hold BlobCache::hold_if_there(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(name) ? hold({{name, entries_.at(name).size}}) : nullptr;
}

bool BlobCache::contains(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(name);
}

bool BlobCache::keep_only(const std::function<bool(const std::string&)>& is_wanted) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> unwanted;
  for (const auto& [name, entry] : entries_) {
    if (!is_wanted(name)) unwanted.push_back(name);
  }
  const auto held =
      std::erase_if(unwanted, [&](const std::string& name) { return entries_.at(name).holds > 0; });
  for (const std::string& name : unwanted) drop(name);
  return held == 0;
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

bool BlobCache::is_known_sound(const Part& blob, Time hashed_since) {
  const std::string stamp = stamp_text(blob_path(folder_, blob.sha256));
  const std::scoped_lock lock(mutex_);
  const Entry& entry = entries_.at(blob.sha256);
  return entry.good_stamp == stamp && entry.hashed_at >= hashed_since;
}

// The blobs must be held.
void BlobCache::for_each_doubtful(const std::vector<Part>& blobs, Time hashed_since,
                                  const std::stop_token& stop, const std::function<void(const Part&)>& work) {
  std::vector<Part> doubtful;
  std::ranges::copy_if(blobs, std::back_inserter(doubtful),
                       [&](const Part& blob) { return !is_known_sound(blob, hashed_since); });
  for_each_parallel(doubtful.size(), parallel_fetches(doubtful), [&](std::size_t i) {
    take_turn(doubtful[i], stop, [&] {
      if (!is_known_sound(doubtful[i], hashed_since)) work(doubtful[i]);
    });
  });
}

// One thread at a time works on a blob; the others then find it sound.
void BlobCache::take_turn(const Part& blob, const std::stop_token& stop, const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_.at(blob.sha256);
  if (!freed_.wait(lock, stop, [&] { return !entry.busy; }) || stop.stop_requested())
    throw unavailable("the fetch was stopped");
  entry.busy = true;
  lock.unlock();
  const auto free = [&](Entry* freed) {
    const std::scoped_lock relock(mutex_);
    freed->busy = false;
    freed_.notify_all();
  };
  const std::unique_ptr<Entry, decltype(free)> turn(&entry, free);
  work();
}

// Hashes the file, and returns whether it is sound.
bool BlobCache::inspect(const Part& blob) {
  const fs::path path = blob_path(folder_, blob.sha256);
  std::string stamp = stamp_text(path);
  if (read_if_sound(path, blob)) {
    note_sound(blob, std::move(stamp));
    return true;
  }
  const std::scoped_lock lock(mutex_);
  if (Entry& entry = entries_.at(blob.sha256); !std::exchange(entry.good_stamp, {}).empty()) {
    entry.damaged_until = Time::max();
    ++times_damaged_;
    log::warn("blob {} in the cache is damaged or missing, and will be fetched again", blob.sha256);
  }
  return false;
}

// A file that a crash cut short fails the check like any other, so nothing here needs to be atomic.
void BlobCache::fetch(const Part& blob, const std::stop_token& stop) {
  const fs::path path = blob_path(folder_, blob.sha256);
  std::string bytes;
  keep_trying("fetch a pack's input", stop, [&] { bytes = master_.get_part(blob, stop); });
  runner::with_room(
      runner::least_wait_for_room, [&] { store(path, bytes); }, stop);
  note_sound(blob, stamp_text(path));
}

void BlobCache::store(const fs::path& path, std::string_view bytes) {
  try {
    restore_own_folder();
    restore_folder(path.parent_path());
    remove_quietly(path);
    write_file(path, bytes);
  } catch (const std::runtime_error& error) {
    remove_quietly(path);
    throw unavailable("{}", error.what());
  }
}

void BlobCache::note_sound(const Part& blob, std::string stamp) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.at(blob.sha256);
  entry.good_stamp = std::move(stamp);
  entry.hashed_at = Time::clock::now();
  entry.damaged_until = std::min(entry.damaged_until, entry.hashed_at);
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
    drop(name);
  }
}

void BlobCache::drop(const std::string& name) {
  const Entry entry = std::move(entries_.extract(name).mapped());
  std::error_code ignored;
  entry.remove ? entry.remove() : void(fs::remove(blob_path(folder_, name), ignored));
  total_bytes_ -= entry.size;
}

}  // namespace traygrid::agent
