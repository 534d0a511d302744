// All that the core does to the world. No call waits for the network or a process, and none calls back into
// the core: what comes of it arrives later, through the handler of Core that its comment names.
#pragma once

#include <map>

#include "common/log.hpp"
#include "common/protocol/work.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

// A runner's error if its folders were removed under it, which says nothing of its pack.
inline constexpr std::string_view folders_removed = "the pack's folders were removed from the worker";

// The core has no more than so many calls of each kind under way.
inline constexpr int max_syncs_under_way = 3;
inline constexpr int max_uploads_under_way = 4;

class RunnerPort {
 public:
  virtual ~RunnerPort() = default;

  // Leads to `on_result`, unless the attempt is stopped. With `late_blobs`, it asks for each before reading
  // it.
  virtual void start(const JobBrief& job, const Lease& lease, const runner::Seat& seat, bool late_blobs) = 0;
  virtual void stop(AttemptId attempt) = 0;
  virtual void set_frozen(AttemptId attempt, bool frozen) = 0;
  // Tells the pack to save a checkpoint and end.
  virtual void dismiss(AttemptId attempt, std::chrono::milliseconds grace) = 0;
  virtual void retire_idle_of(JobId job) = 0;
};

// What a pack reads.
struct Inputs {
  JobId job;
  std::vector<Part> blobs;
  std::optional<File> software;

  bool empty() const { return blobs.empty() && !software; }
};

class InputPort {
 public:
  virtual ~InputPort() = default;

  // Leads to `on_inputs_ready` or `on_inputs_failed`. They then stay until they are released.
  virtual void fetch(AttemptId attempt, Inputs inputs) = 0;
  virtual bool lacks_most_of(const std::vector<Part>& blobs) = 0;
  // Finds out whether they have been sound ever since the pack began. It looks harder if the pack has failed.
  // Leads to `on_inputs_checked`.
  virtual void check(AttemptId attempt, Inputs inputs, bool has_failed) = 0;
  // Nothing more comes of the calls for this attempt.
  virtual void release(AttemptId attempt) = 0;
};

class NetworkPort {
 public:
  virtual ~NetworkPort() = default;

  // Leads to exactly one of `on_reply` and `on_sync_failed`; to the latter after `patience` of silence.
  virtual void sync(SyncRequest request, std::chrono::milliseconds patience) = 0;
  // Tries once to send a blob from the outbox. Leads to `on_uploaded`, `on_upload_failed` or
  // `on_result_damaged`.
  virtual void upload(AttemptId attempt, const Part& blob) = 0;
  // Passes on what the pack prints, for as long as somebody follows it.
  virtual void relay(AttemptId attempt) = 0;
  // Ends the attempt's uploads, checkpoints and relay. Nothing more comes of them.
  virtual void cancel(AttemptId attempt) = 0;
  // Uploads a blob that the master has lost, if the cache has a sound copy.
  virtual void resupply(const Part& blob) = 0;
  // The largest request that is known to pass.
  virtual std::size_t body_limit() const = 0;
  virtual Traffic traffic() const = 0;
};

// The outbox on the disk: a record for each result, and beside it the blobs that its runner has left.
class OutboxPort {
 public:
  virtual ~OutboxPort() = default;

  // Returns the records, each as it is found, and deletes the blobs of attempts that have none.
  virtual std::map<AttemptId, std::string> load() = 0;
  // False if it could not be written.
  virtual bool save(AttemptId attempt, const std::string& record) = 0;
  // Deletes the record and the blobs.
  virtual void remove(AttemptId attempt) = 0;
};

class HostPort {
 public:
  virtual ~HostPort() = default;

  // Why this machine must not run the pack, if so.
  virtual std::optional<std::string> objection_to(const JobBrief& job, const Lease& lease) = 0;
  // Returns the number of a survey of the GPUs that has yet to begin. Leads to `on_conditions`.
  virtual int request_survey() = 0;
  virtual void credit_pack(const JobBrief& job, double core_seconds) = 0;
  virtual void log(log::Level level, const std::string& message) = 0;
};

struct Ports {
  RunnerPort& runners;
  InputPort& inputs;
  NetworkPort& network;
  OutboxPort& outbox;
  HostPort& host;
};

}  // namespace traygrid::agent
