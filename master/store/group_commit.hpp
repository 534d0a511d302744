// The one thread that writes. It runs whatever has queued up as one transaction, so that many requests share
// one wait for the disk, and tells nobody anything until that transaction is durable.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "master/store/database.hpp"

namespace traygrid::store {

class GroupCommit {
 public:
  // Gets the error if the change was refused or its transaction failed.
  using Completion = std::function<void(const std::optional<Error>&)>;

  struct Hooks {
    std::function<void()> open;     // Runs first in each transaction; there are ten a second at least.
    std::function<void()> discard;  // A transaction failed: forget all that memory knows.
    std::function<void(std::chrono::steady_clock::duration)> stored;  // One that wrote took this long.
  };

  GroupCommit(Database& database, Hooks hooks);

  // `change` may refuse by throwing an Error before it has changed anything. Any other exception, a Failure
  // included, fails the whole transaction.
  void post(std::function<void()> change, Completion done);
  // Like `post`, but waits, and throws the error.
  void run(std::function<void()> change);
  // From within a change: one more to tell when its transaction ends.
  void at_end(Completion done) { completions_.push_back(std::move(done)); }

 private:
  struct Entry {
    std::function<void()> change;
    Completion done;
  };

  void work(const std::stop_token& stop);
  std::optional<Error> transact(std::vector<Entry>& batch);

  Database& database_;
  Hooks hooks_;
  std::vector<Completion> completions_;

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<Entry> queue_;
  std::jthread thread_;
};

}  // namespace traygrid::store
