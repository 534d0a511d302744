#include "worker/agent/software_tree.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/text/url_parts.hpp"
#include "worker/agent/stored_files.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;

constexpr int rest_per_look = 20;
constexpr int rest_per_hashing = 200;
constexpr std::chrono::milliseconds quick_hashing{100};
constexpr std::string_view folder_contents = "folder";

// All about an entry that a program could notice, but its times.
std::string contents_of(const fs::path& path) {
  std::error_code unreadable;
  if (is_link(path)) return "link to " + fs::read_symlink(path, unreadable).string();
  if (fs::is_directory(path)) return std::string(folder_contents);
  if (!fs::is_regular_file(path)) return "no file";
  return (is_executable(path) ? "program " : "file ") + sha256_of_file(path);
}

// Names may hold any byte but zero, so each name and each text of contents ends in one.
void list_into(std::string& inventory, const fs::path& top, const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(top / folder)) {
    const fs::path name = folder / entry.path().filename();
    const std::string contents = contents_of(entry);
    inventory += name.string() + '\0' + contents + '\0';
    if (contents == folder_contents) list_into(inventory, top, name);
  }
}

}  // namespace

bool SoftwareTree::take_inventory() {
  const Time start = Time::clock::now();
  std::string inventory;
  list_into(inventory, folder_, {});
  const Time::duration hashing_time = Time::clock::now() - start;
  const std::scoped_lock lock(mutex_);
  save_private_file(inventory_file(folder_), sha256(inventory) + '\0' + inventory);
  stamps_ = stamps_of(read_inventory().value());
  const Time now = Time::clock::now();
  hashing_time_ = hashing_time;
  next_look_ = now;
  next_hashing_ = now + rest_per_hashing * hashing_time_;
  const bool was_damaged = damaged_until_ > now;
  damaged_until_ = std::min(damaged_until_, now);
  return was_damaged;
}

bool SoftwareTree::is_sound_for(JobId job) {
  const std::scoped_lock lock(mutex_);
  return is_sound(std::exchange(last_job_, job) != job);
}

bool SoftwareTree::has_been_sound(Time since, bool thorough) {
  const std::scoped_lock lock(mutex_);
  return damaged_until_ < since && is_sound(thorough);
}

bool SoftwareTree::is_sound(bool look_now) {
  const Time now = Time::clock::now();
  if (damaged_until_ > now) return false;
  if (!look_now && now < next_look_ && now < next_hashing_) return true;
  const auto damage = find_damage(now >= next_hashing_ || (look_now && hashing_time_ < quick_hashing));
  if (!damage) return true;
  log::warn("the software in {} will be unpacked again, as {} is damaged or missing", folder_.string(),
            *damage);
  damaged_until_ = Time::max();
  return false;
}

std::optional<std::string> SoftwareTree::find_damage(bool must_hash) {
  const Time start = Time::clock::now();
  const std::optional<std::vector<Item>> items = read_inventory();
  if (!items) return "the list of its files";
  std::string stamps = stamps_of(*items);
  const Time looked = Time::clock::now();
  next_look_ = looked + rest_per_look * (looked - start);
  if (!must_hash && stamps == stamps_) return std::nullopt;

  for (const Item& item : *items) {
    if (!is_intact(item)) return item.name;
  }
  stamps_ = std::move(stamps);
  hashing_time_ = Time::clock::now() - looked;
  next_hashing_ = looked + rest_per_hashing * hashing_time_;
  return std::nullopt;
}

std::optional<std::vector<SoftwareTree::Item>> SoftwareTree::read_inventory() const {
  const std::string text = try_to_read(inventory_file(folder_)).value_or("");
  std::string_view rest = text;
  const auto next_field = [&] { return std::string(take_until(rest, '\0')); };
  if (const std::string checksum = next_field(); checksum != sha256(rest)) return std::nullopt;

  std::vector<Item> items;
  while (!rest.empty()) items.push_back({next_field(), next_field()});
  return items;
}

std::string SoftwareTree::stamps_of(const std::vector<Item>& items) const {
  Sha256 digest;
  for (const Item& item : items) {
    const std::optional<FileStamp> stamp = stamp_of(folder_ / item.name);
    digest.add(stamp ? stamp->text : "absent");
  }
  return digest.finish();
}

// Where nothing keeps it from that, Python compiles its modules anew and replaces those that came with them.
bool SoftwareTree::is_intact(const Item& item) const {
  const fs::path path = folder_ / item.name;
  try {
    return contents_of(path) == item.contents ||
           (is_writable_ && path.extension() == ".pyc" &&
            fs::last_write_time(path) >= fs::last_write_time(inventory_file(folder_)));
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace traygrid::agent
