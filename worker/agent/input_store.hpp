// What packs read on this machine: the cache of blobs and the unpacked software or, on the master's own
// worker, the master's blobs in place. Only the core's thread may call, except where it says otherwise.
#pragma once

#include <set>

#include "worker/agent/cache_claims.hpp"
#include "worker/agent/core/ports.hpp"
#include "worker/agent/notify.hpp"
#include "worker/agent/software_store.hpp"

namespace traygrid::agent {

class InputStore final : public InputPort {
 public:
  InputStore(const Settings& settings, MasterClient& master, Notify notify);
  ~InputStore() override;

  void fetch(AttemptId attempt, Inputs inputs) override;
  bool lacks_most_of(const std::vector<Part>& blobs) override { return cache_->lacks_most_of(blobs); }
  void check(AttemptId attempt, Inputs inputs, bool has_failed) override;
  void release(AttemptId attempt) override;

  // Makes the cache's folder again if it is gone. Returns true if anything has been found damaged or been
  // made again since the last call: runners from before may have loaded it, or still see the old folders.
  bool has_new_damage();
  // The jobs of which something may lie here.
  std::vector<JobId> jobs() const { return claims_.jobs(); }
  // Removes all that none of the other jobs has used. What a pack or a runner still holds goes at a later
  // call of `finish_removing`.
  void remove_deleted(const std::vector<JobId>& deleted);
  void finish_removing();

  // The pack begins now. Returns its software, if it has any.
  Software note_start(AttemptId attempt);
  // Returns a test of whether the pack's software has been sound since it began. Any thread may call that.
  std::function<bool()> software_check(AttemptId attempt);

  // Any thread may call these two. The first returns once a runner can read the blob.
  BlobCache::Hold obtain_late(const Part& blob, const std::stop_token& stop);
  std::optional<std::string> cached_copy(const Part& blob) const;

 private:
  // What is kept for one attempt. The thread that fetches it fills in the holds.
  struct Loan {
    std::stop_source stop;
    Time started;
    BlobCache::Hold blobs;
    Software software;
  };

  void claim(const Inputs& inputs);
  void check_in_place(const Part& blob, const std::stop_token& stop);

  const Settings& settings_;
  const std::filesystem::path blob_folder_;
  const bool is_planner_;
  MasterClient& master_;
  Notify notify_;
  std::optional<BlobCache> cache_;  // The master's own worker may need none.
  std::optional<SoftwareStore> software_;
  CacheClaims claims_;
  bool is_removing_ = false;
  std::map<AttemptId, std::shared_ptr<Loan>> loans_;
  int known_damage_ = 0;

  // The master's own worker hashes each blob before a step first reads it.
  std::mutex mutex_;
  Time last_start_;
  std::set<std::string> checked_in_place_;
  std::uint64_t bytes_checked_ = 0;

  ThreadPool fetches_{2};
  ThreadPool software_fetches_{2};  // Apart, for unpacking may take minutes.
  ThreadPool checks_{2};            // Apart, for they must not wait for the master.
};

}  // namespace traygrid::agent
