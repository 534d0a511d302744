// What has gone wrong with single files or jobs. The watcher goes on with the others, says each problem once,
// and tries again ever more rarely: a missing companion may yet arrive, and a full disk be cleared.
#pragma once

#include <map>

#include "cli/terminal/output.hpp"
#include "cli/watch/folder.hpp"
#include "common/pause.hpp"

namespace traygrid::cli::watching {

template <typename Key>
class Setbacks {
 public:
  bool is_due(const Key& key) const { return !all_.contains(key) || Clock::now() >= all_.at(key).next_try; }
  bool has(const Key& key) const { return all_.contains(key); }
  bool empty() const { return all_.empty(); }
  void forget(const Key& key) { all_.erase(key); }

  void note(const Key& key, const std::string& message) {
    Setback& setback = all_[key];
    if (std::exchange(setback.message, message) != message) say_line(message);
    setback.next_try = Clock::now() + setback.backoff.next();
  }

 private:
  struct Setback {
    std::string message;
    Clock::time_point next_try;
    Backoff backoff{std::chrono::seconds(1), std::chrono::minutes(5)};
  };

  std::map<Key, Setback> all_;
};

}  // namespace traygrid::cli::watching
