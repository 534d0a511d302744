// One command's dealings with a master.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>

#include "common/net/master_client.hpp"
#include "common/protocol/status.hpp"

namespace traygrid::cli {

class Session {
 public:
  // How long to keep trying while the master is away: before it has answered once, and after.
  struct Patience {
    std::chrono::seconds at_first{0};
    std::chrono::seconds later{30};
  };
  static constexpr std::chrono::seconds for_ever = std::chrono::years(100);

  Session(Access access, Patience patience, std::stop_token stop)
      : master_(std::move(access)), patience_(patience), stop_(std::move(stop)) {}

  const std::stop_token& stop() const { return stop_; }
  Access access() const { return master_.access(); }

  std::size_t body_limit() const { return master_.body_limit(); }
  // Whether a blob of this size would go straight to the grid's bucket.
  bool bucket_takes(std::uint64_t bytes);

  // These outlast a master or its bucket that is away, but throw BodyRefused at once.
  std::string call(const HttpRequest& request);
  void put_blob(const std::string& sha256, std::string_view bytes);
  std::string get_part(const Part& part);

  template <typename Reply>
  Reply get(const std::string& target) {
    return from_json<Reply>(call({.target = target}));
  }

  template <typename Reply, typename Body>
  Reply post(const std::string& target, const Body& body) {
    return from_json<Reply>(call({.method = "POST", .target = target, .body = to_json(body)}));
  }

  template <typename Reply>
  Reply post(const std::string& target) {
    return from_json<Reply>(call({.method = "POST", .target = target}));
  }

  template <typename Item>
  void for_each_page(const std::string& target, const std::function<void(std::vector<Item>&)>& take) {
    const std::string separator = target.find('?') == std::string::npos ? "?" : "&";
    for (auto page = get<Page<Item>>(target);;
         page = get<Page<Item>>(fmt::format("{}{}after={}", target, separator, *page.next))) {
      take(page.items);
      if (!page.next) return;
    }
  }

 private:
  void patiently(const std::function<void()>& action);

  MasterClient master_;
  Patience patience_;
  std::stop_token stop_;
  std::atomic<bool> reached_ = false;
  std::atomic<bool> complained_ = false;
};

inline std::string job_route(JobId job, std::string_view rest = "") {
  return fmt::format("/jobs/{}{}", job, rest);
}

// How many blobs are on their way at once. Four keep a network busy; a faster link takes more cores.
inline std::size_t parallel_transfers() {
  return std::clamp(std::thread::hardware_concurrency() / 2, 4U, 8U);
}

}  // namespace traygrid::cli
