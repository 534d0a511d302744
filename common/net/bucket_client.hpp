// Moves blobs straight to and from the grid's bucket, by links from the master. Where that cannot be done it
// says so, and the blob goes through the master. Any thread may call.
#pragma once

#include <functional>
#include <optional>

#include "common/net/link_follower.hpp"
#include "common/pause.hpp"
#include "common/protocol/file.hpp"

namespace traygrid {

class MasterClient;

class BucketClient {
 public:
  explicit BucketClient(MasterClient& master) : master_(master) {}

  // These three throw `unavailable` while the master is away, or cannot use the bucket itself.
  bool put(const std::string& sha256, std::string_view bytes, const std::stop_token& stop);
  // The bytes are not held against the blob's name.
  std::optional<std::string> get(const Part& blob, const std::stop_token& stop);
  // Whether `put` would try a blob of this size.
  bool takes(std::uint64_t bytes, const std::stop_token& stop);

  // Whether the master is up, and says that its bucket is not. A master known to have none is not asked.
  bool is_away(const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;

  struct Way {
    BucketStatus status;
    Clock::time_point asked_at;
    std::shared_ptr<LinkFollower> follower;
  };

  static Way usable(Way way);
  Way way(const std::stop_token& stop);
  Way ask_the_way(const std::stop_token& stop);
  bool is_shunned();
  bool try_to_move(bool BucketStatus::*offered, const std::function<void(LinkFollower&)>& move,
                   const std::stop_token& stop);
  void shun(const std::string& reason);

  MasterClient& master_;
  std::mutex mutex_;
  std::optional<Way> way_;
  Clock::time_point shunned_until_;
  Backoff shunning_{std::chrono::minutes(1), std::chrono::hours(1)};
};

}  // namespace traygrid
