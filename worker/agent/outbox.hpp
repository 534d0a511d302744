// Results that the master has not acknowledged. Each is kept on disk, as ATTEMPT.json with its blobs in the
// folder ATTEMPT, so that it outlives the worker. It is not synced: after a power cut the pack may simply run
// again. The result of a very short pack is usually acknowledged before it is worth writing.
//
// Where the network caps requests, a blob goes up in pieces. Only the result in memory lists those: the one
// on disk goes on naming the blobs that lie beside it.
#pragma once

#include <map>

#include "common/protocol/work.hpp"
#include "common/task_queue.hpp"
#include "worker/agent/uploads.hpp"

namespace traygrid::agent {

class Outbox {
 public:
  // Takes up what an earlier run left in `folder`. `loop` is the queue of the one thread that may call.
  Outbox(std::filesystem::path folder, MasterClient& master, TaskQueue& loop);
  ~Outbox();

  std::filesystem::path blob_folder(AttemptId attempt) const {
    return folder_ / std::to_string(attempt.value);
  }
  bool contains(AttemptId attempt) const { return entries_.contains(attempt); }
  std::vector<AttemptId> attempts() const;

  // A pack that failed for lack of room is handed back.
  void add(Result result);
  // Writes the results that have waited too long for their receipts. True if others still wait.
  bool save_overdue();
  // Adds the results whose blobs are with the master, as many as fit, and lists the others as uploading.
  void fill(SyncRequest& request) const;
  // Forgets the result, if there is one, and deletes whatever the attempt has written.
  void remove(AttemptId attempt);

 private:
  struct Entry {
    Result result;
    std::size_t json_bytes = 0;
    bool uploaded = false;
    std::stop_source stop;
    std::optional<TaskQueue::Clock::time_point> save_at;  // Unless it has been.
  };

  std::filesystem::path result_file(AttemptId attempt) const { return blob_folder(attempt) += ".json"; }
  void load();
  void save(Entry& entry);
  void take_in(Result result, std::size_t json_bytes);
  void note_uploaded(AttemptId attempt, const Pieces& pieces);
  void note_lost(AttemptId attempt, const Error& error);
  void upload(AttemptId attempt, const std::vector<Part>& blobs, const std::stop_token& stop);

  std::filesystem::path folder_;
  MasterClient& master_;
  TaskQueue& loop_;
  std::map<AttemptId, Entry> entries_;
  ThreadPool uploads_{2};
};

}  // namespace traygrid::agent
