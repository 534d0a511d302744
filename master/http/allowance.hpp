// Limits what each caller has under way, so that none can use up the master. Any thread may call.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "master/store/accounts.hpp"

namespace traygrid::http {

class Allowances {
 public:
  explicit Allowances(std::size_t max_connections);

 private:
  friend class Allowance;

  struct Use {
    std::size_t requests = 0;
    std::uint64_t body_bytes = 0;
  };
  using Account = std::pair<std::string, std::optional<WorkerId>>;

  std::size_t requests_per_caller_;
  std::mutex mutex_;
  std::map<Account, Use> uses_;
  std::uint64_t body_bytes_ = 0;
};

// One request's share. Throws `unavailable` where there is none to be had.
class Allowance {
 public:
  Allowance(std::shared_ptr<Allowances> all, const store::Caller& caller);
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance();

  // The request's body, or its reply, has grown to this size in memory.
  void hold_body(std::uint64_t bytes);

 private:
  std::shared_ptr<Allowances> all_;
  Allowances::Account account_;
  std::uint64_t body_bytes_ = 0;
};

}  // namespace traygrid::http
