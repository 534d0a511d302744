#include "worker/agent/software_store.hpp"

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/entries.hpp"
#include "common/os/flush.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/runner_process.hpp"
#include "worker/agent/stored_files.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Short, because scripts name their interpreter by its path, on a line of limited length.
constexpr std::size_t name_length = 32;

std::uint64_t size_of_tree(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_link(entry)) continue;
    if (entry.is_directory()) bytes += size_of_tree(entry);
    if (entry.is_regular_file()) bytes += entry.file_size() / entry.hard_link_count();
  }
  return bytes;
}

}  // namespace

// A folder is whole only if it has its inventory and its size beside it.
SoftwareStore::SoftwareStore(const Settings& settings, BlobCache& cache)
    : folder_(settings.pack_folder() / "software"),
      cache_(cache),
      is_writable_(settings.confinement.method == sandbox::Method::off) {
  try {
    restore_folder(folder_);
    for (const fs::directory_entry& entry : std::vector(fs::directory_iterator(folder_), {})) {
      if (!entry.is_directory()) continue;
      const std::string name = entry.path().filename().string();
      const bool is_whole =
          fs::is_regular_file(size_file(name)) && fs::exists(SoftwareTree::inventory_file(entry));
      const auto bytes = is_whole ? parse_integer(read_file(size_file(name))) : std::nullopt;
      bytes ? void(count_in(name, *bytes)) : discard(name);
    }
  } catch (const std::runtime_error& error) {
    log::warn("cannot read all of the unpacked software: {}", error.what());
  }
}

std::string SoftwareStore::name_of(const File& archive) {
  return sha256(to_json(archive.parts) + archive.path).substr(0, name_length);
}

Software SoftwareStore::obtain(JobId job, const File& archive, const Settings& settings,
                               const std::stop_token& stop) {
  const std::string name = name_of(archive);
  Software software{(folder_ / name).string(), hold_if_sound(name, job)};
  if (software.hold) return software;

  std::unique_lock lock(unpacking_, std::defer_lock);
  while (!lock.try_lock_for(100ms)) {
    if (stop.stop_requested()) throw unavailable("the wait was stopped");
  }
  software.hold = hold_if_sound(name, job);
  if (software.hold) return software;
  if (const auto refusal = refusals_.find(name); refusal != refusals_.end()) throw Error(refusal->second);
  try {
    // What is left of a damaged tree must not be evicted, and with it the new one, while that is unpacked.
    software.hold = cache_.hold_if_there(name);
    software.hold = count_in(name, unpack(name, job, archive, settings, stop));
    log::info("unpacked {} of job {} in {}", archive.name, job, software.folder);
    return software;
  } catch (const Error& error) {
    discard(name);
    if (error.kind() == Error::Kind::bad_input) refusals_.emplace(name, error);
    throw;
  } catch (const fs::filesystem_error& error) {
    discard(name);
    throw unavailable("{}", runner::is_for_lack_of_room(error) ? runner::lack_of_room : error.what());
  }
}

bool SoftwareStore::has_been_sound(const Software& software, Time since, bool thorough) {
  return software.folder.empty() ||
         tree(fs::path(software.folder).filename().string()).has_been_sound(since, thorough);
}

SoftwareTree& SoftwareStore::tree(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return trees_.try_emplace(name, folder_ / name, is_writable_).first->second;
}

BlobCache::Hold SoftwareStore::hold_if_sound(const std::string& name, JobId job) {
  BlobCache::Hold hold = cache_.hold_if_there(name);
  return hold && tree(name).is_sound_for(job) ? hold : nullptr;
}

BlobCache::Hold SoftwareStore::count_in(const std::string& name, std::uint64_t bytes) {
  return cache_.adopt(name, bytes, [this, name] { discard(name); });
}

// The archive is hashed after it has been read, so that damage here is neither built into the tree nor blamed
// on the archive.
std::uint64_t SoftwareStore::unpack(const std::string& name, JobId job, const File& archive,
                                    const Settings& settings, const std::stop_token& stop) {
  constexpr int max_tries = 3;
  for (int tries = 1;; ++tries) {
    const BlobCache::Hold blobs = cache_.obtain(blobs_of({&archive, 1}), stop);
    const Time start = Time::clock::now();
    const Result result = run_unpacker(name, job, archive, settings, stop);
    const bool was_removed = !fs::exists(size_file(name)) || !fs::exists(folder_ / name);
    if (was_removed || !cache_.have_been_sound(*blobs, start, true, stop)) {
      if (tries < max_tries) continue;
      throw unavailable("it is damaged on this worker again and again");
    }
    if (result.outcome == Outcome::refused) throw bad_input("{}", result.error);
    if (result.outcome != Outcome::done) throw unavailable("{}", result.error);
    break;
  }
  const std::uint64_t bytes = size_of_tree(folder_ / name);
  if (tree(name).take_inventory()) ++repairs_;
  flush_file_system(folder_ / name);
  save_private_file(size_file(name), std::to_string(bytes));
  return bytes;
}

// Other jobs will trust the tree, so nothing but the archive may have a say in it: no share, and no network.
Result SoftwareStore::run_unpacker(const std::string& name, JobId job, const File& archive,
                                   const Settings& settings, const std::stop_token& stop) {
  const fs::path target = folder_ / name;
  restore_folder(folder_);
  discard(name);
  empty_folder(target);
  write_file(size_file(name), "");  // If somebody clears the folder meanwhile, this goes too.
  const JobBrief unpacking{{.app = command_app().name, .inputs = {archive}}, job};
  runner::Setup setup = setup_for(settings, unpacking, {}, folder_ / "scratch");
  setup.software_folder = target.string();
  setup.sandbox.readable = {};
  setup.sandbox.writable = {setup.scratch_folder, setup.software_folder};

  MemoryTally memory;
  RunnerProcess process(runner::app_program, setup.sandbox, memory);
  const std::stop_callback release(stop, [&] { process.release(); });
  process.start();
  process.introduce(setup);
  return process.run({}, {settings.memory_bytes, settings.disk_reserve_bytes}, {});
}

// The cache is locked meanwhile, so the slow part is left to another thread.
void SoftwareStore::discard(const std::string& name) {
  const fs::path rubbish = folder_ / ("old-" + random_token().substr(0, name_length));
  std::error_code absent;
  remove_quietly(size_file(name));
  remove_quietly(SoftwareTree::inventory_file(folder_ / name));
  fs::rename(folder_ / name, rubbish, absent);
  if (!absent) remover_.post([rubbish] { remove_scratch(rubbish); });
}

}  // namespace traygrid::agent
