// Sends pieces to a job's feed. Their parts are hashed and uploaded on several threads, and each piece is
// added as soon as it and all before it are on the master.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "cli/session.hpp"
#include "common/task_queue.hpp"

namespace traygrid::cli {

// One thread may call it. Both calls throw whatever has stopped the sending, such as the job's end. If
// it goes without `close`, it drops what it has not sent, and leaves the feed to its time-out.
class FeedWriter {
 public:
  // The feed stays open for as long as this lives, however long no piece comes. With a `folder` that
  // the grid shares, each piece becomes a file there, which is read in place.
  FeedWriter(Session& session, JobId job, std::filesystem::path folder = {});

  // Adds one piece, of which a worker can fetch each part by itself. It waits while too much is under way.
  void add(std::vector<std::string> parts);
  // Returns once the master has all pieces. `failure` says why there are no more, unless all went well.
  void close(const std::string& failure = {});

 private:
  struct PendingPiece {
    std::vector<std::vector<Part>> stored;  // What each of its parts has become on the master.
    std::string path;
    std::size_t unfinished_tasks = 0;
    std::uint64_t bytes = 0;
  };

  void upload(PendingPiece& piece, std::vector<std::string> parts);
  void write_in_place(PendingPiece& piece, std::vector<std::string> parts);
  // The piece is not announced before `task` has run.
  void post_task(PendingPiece& piece, std::function<void()> task);
  void announce_pieces(const std::stop_token& stop);
  MorePieces ready_pieces() const;
  // Runs `action`, and keeps its exception for the caller of `add` or `close`.
  void guard(const std::function<void()>& action);

  Session& session_;
  const JobId job_;
  const std::filesystem::path folder_;
  const std::chrono::milliseconds time_between_calls_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<PendingPiece> pending_;
  std::uint64_t pending_bytes_ = 0;
  std::int64_t first_pending_;
  std::exception_ptr failure_;

  ThreadPool uploads_;  // These two come last, for their threads use all the rest.
  std::jthread announcer_;
};

}  // namespace traygrid::cli
