#include "worker/agent/software_store.hpp"

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/entries.hpp"
#include "common/os/flush.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/runner_process.hpp"
#include "worker/runner/room.hpp"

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

// A folder is whole only if it has its size beside it.
SoftwareStore::SoftwareStore(const fs::path& data, BlobCache& cache)
    : folder_(fs::weakly_canonical(data) / "software"), cache_(cache) {
  fs::create_directories(folder_);
  for (const fs::directory_entry& entry : std::vector(fs::directory_iterator(folder_), {})) {
    if (!entry.is_directory()) continue;
    const std::string name = entry.path().filename().string();
    const auto bytes = fs::exists(size_file(name)) ? parse_integer(read_file(size_file(name))) : std::nullopt;
    bytes ? void(count_in(name, *bytes)) : discard(name);
  }
}

Software SoftwareStore::obtain(JobId job, const File& archive, const Settings& settings,
                               const std::stop_token& stop) {
  const std::string name = sha256(to_json(archive.parts) + archive.path).substr(0, name_length);
  Software software{(folder_ / name).string(), cache_.hold_if_there(name)};
  if (software.hold) return software;

  std::unique_lock lock(unpacking_, std::defer_lock);
  while (!lock.try_lock_for(100ms)) {
    if (stop.stop_requested()) throw unavailable("the wait was stopped");
  }
  software.hold = cache_.hold_if_there(name);
  if (software.hold) return software;
  if (const auto refusal = refusals_.find(name); refusal != refusals_.end()) throw Error(refusal->second);
  try {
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

BlobCache::Hold SoftwareStore::count_in(const std::string& name, std::uint64_t bytes) {
  return cache_.adopt(name, bytes, [this, name] { discard(name); });
}

// Other jobs will trust the tree, so nothing but the archive may have a say in it: no share, and no network.
std::uint64_t SoftwareStore::unpack(const std::string& name, JobId job, const File& archive,
                                    const Settings& settings, const std::stop_token& stop) {
  const BlobCache::Hold blobs = cache_.obtain(blobs_of({&archive, 1}), stop);
  const fs::path tree = folder_ / name;
  empty_folder(tree);
  const JobBrief unpacking{{.app = command_app().name, .inputs = {archive}}, job};
  runner::Setup setup = setup_for(settings, unpacking, {}, folder_ / "scratch");
  setup.software_folder = tree.string();
  setup.sandbox.readable = {};
  setup.sandbox.writable = {setup.scratch_folder, setup.software_folder};

  MemoryTally memory;
  RunnerProcess process(runner::app_program, setup.sandbox, memory);
  const std::stop_callback release(stop, [&] { process.release(); });
  process.start();
  process.introduce(setup);
  const Result result = process.run({}, {settings.memory_bytes, settings.disk_reserve_bytes}, {});
  if (result.outcome == Outcome::refused) throw bad_input("{}", result.error);
  if (result.outcome != Outcome::done) throw unavailable("{}", result.error);

  const std::uint64_t bytes = size_of_tree(tree);
  flush_file_system(tree);
  save_private_file(size_file(name), std::to_string(bytes));
  return bytes;
}

// The cache is locked meanwhile, so the slow part is left to another thread.
void SoftwareStore::discard(const std::string& name) {
  const fs::path rubbish = folder_ / ("old-" + random_token().substr(0, name_length));
  std::error_code absent;
  fs::remove(size_file(name), absent);
  fs::rename(folder_ / name, rubbish, absent);
  remover_.post([rubbish] { remove_scratch(rubbish); });
}

}  // namespace traygrid::agent
