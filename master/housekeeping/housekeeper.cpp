#include "master/housekeeping/housekeeper.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "common/pause.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checkpoints.hpp"
#include "master/store/mastership.hpp"
#include "master/store/retention.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr auto rest = 1s;
constexpr auto rest_between_steps = 5ms;  // Lets a backup take the lock, and the writer serve others.
constexpr auto time_per_shelf = 10s;
constexpr auto life_of_answer = 2s;

// How often the uptime is stored: seldom, so that an idle master leaves its disk alone.
std::chrono::milliseconds tick_for(const Retention& retention) {
  constexpr int ticks_per_term = 100;
  return std::clamp<std::chrono::milliseconds>(
      std::min(retention.keep, retention.upload_grace) / ticks_per_term, rest, 1min);
}

// An answer that took long may date from before this master was frozen, and deposed.
bool must_stay(store::Readers& readers, const std::string& sha256) {
  const auto asked = std::chrono::steady_clock::now();
  const bool stays = readers.ask([&](store::Database& database) {
    return store::blob_size(database, sha256, std::nullopt) || !store::may_remove_blobs(database);
  });
  return stays || std::chrono::steady_clock::now() - asked > life_of_answer;
}

struct Housekeeper {
  std::filesystem::path data_folder;
  Retention retention;
  Coordinator& coordinator;
  store::Readers& readers;
  BlobStore& blobs;
  Tokens& tokens;
  std::chrono::steady_clock::time_point counted_until = std::chrono::steady_clock::now();

  // A crash or a broken upload can leave files that no row names, so the shelves are searched in turn.
  void work(const std::stop_token& stop) {
    auto next_search = std::chrono::steady_clock::now();
    int shelf = 0;
    std::string last_complaint;
    for (bool more = false; !stop.stop_requested();
         pause(std::exchange(more, false) ? rest_between_steps : rest, stop)) {
      try {
        count_uptime();
        const auto lock = try_housekeeping_lock(data_folder);
        if (!lock || !readers.ask(store::may_remove_blobs)) continue;
        more = step_each_chore();
        if (std::chrono::steady_clock::now() < next_search) continue;
        next_search = std::chrono::steady_clock::now() + time_per_shelf;
        tokens.forget_vanished_pilots();
        remove_files(blobs.list(std::exchange(shelf, (shelf + 1) % BlobStore::shelves)));
      } catch (const std::runtime_error& error) {
        if (std::exchange(last_complaint, error.what()) != error.what())
          log::warn("old jobs and blobs cannot be removed yet: {}", error.what());
      }
    }
  }

  // A thing is stamped with the uptime last stored, so a longer gap would age it by time before its making.
  void count_uptime() {
    const auto now = std::chrono::steady_clock::now();
    const auto passed = std::chrono::duration_cast<std::chrono::milliseconds>(now - counted_until);
    const auto tick = tick_for(retention);
    if (passed < tick) return;
    counted_until = now;
    coordinator.write(store::add_uptime, std::min(passed, tick + rest));
  }

  bool step_each_chore() {
    const auto lag = tick_for(retention);  // Of the stamps behind the true uptime.
    bool more = step(store::expire_jobs, retention.keep + lag);
    more |= step(store::purge_deleted_jobs);
    more |= step(store::expire_promises, retention.upload_grace + lag);
    more |= step(store::expire_worker_uploads, retention.upload_grace + lag);
    more |= step(store::drop_spent_checkpoints);
    more |= step(store::free_spent_blobs);
    return more;
  }

  bool step(const auto& chore, const auto&... args) {
    const store::Step done = coordinator.write(chore, args...);
    for (const JobStatus& job : done.deleted_jobs) {
      coordinator.activity().changes().note_deletion(job.id, job.owner);
      for (const JobId child : job.children) coordinator.activity().changes().note_deletion(child, job.owner);
    }
    if (done.has_purged_job) coordinator.erase_remnants_soon();
    remove_files(done.freed_blobs);
    return done.more;
  }

  // Spares those that have a row, for a blob may be uploaded again at any moment.
  void remove_files(const std::vector<std::string>& names) {
    for (const std::string& sha256 : names)
      blobs.remove_unless(sha256, [&] { return must_stay(readers, sha256); });
  }
};

}  // namespace

std::optional<DiskFile> try_housekeeping_lock(const std::filesystem::path& data_folder) {
  DiskFile lock(data_folder / "housekeeping.lock", DiskFile::Mode::create_private);
  if (!lock.try_lock()) return std::nullopt;
  return lock;
}

std::jthread keep_house(const std::filesystem::path& data_folder, Retention retention,
                        Coordinator& coordinator, store::Readers& readers, BlobStore& blobs, Tokens& tokens) {
  Housekeeper housekeeper{data_folder, retention, coordinator, readers, blobs, tokens};
  return std::jthread([housekeeper](const std::stop_token& stop) mutable { housekeeper.work(stop); });
}

}  // namespace traygrid
