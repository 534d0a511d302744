// The tokens that open the API. They are stored only as hashes, and looked up in memory. Any thread may call.
#pragma once

#include <shared_mutex>

#include "master/coordinator.hpp"
#include "master/store/accounts.hpp"

namespace traygrid {

class Tokens {
 public:
  // Revokes the credential that the master's own worker had at the last start.
  explicit Tokens(Coordinator& coordinator);

  std::optional<store::Caller> find(std::string_view token) const;
  std::optional<store::Caller> find_by_hash(const std::string& token_hash) const;
  // `actor` is who asks, for the audit trail.
  std::string issue(const store::Caller& caller, const std::string& actor);
  std::string issue_for_planner();
  // Makes a worker whose token is `credential`, unless there is one already. If `sponsor` is a worker
  // and no invite, the new one is its clone.
  WorkerId enrol_worker(const std::string& credential, const store::Caller& sponsor);
  TokenStatus revoke(TokenId id, const std::string& actor);
  // Also revokes its clones, and takes them all off the roster.
  void revoke_worker(const WorkerStatus& worker, const std::string& actor);
  // At its own wish. Its clones stay.
  void let_leave(const WorkerStatus& worker);
  void forget_vanished_pilots();

 private:
  void remove_worker(WorkerId worker, const std::string& actor, const std::string& detail);
  void remember(const std::string& token_hash, const store::Caller& caller);
  void forget_after(const std::vector<std::string>& token_hashes, const std::function<void()>& removal);

  Coordinator& coordinator_;
  WorkerId planner_;
  // Shared while a token is added and exclusive while one is revoked, so that memory follows the disk's
  // order.
  std::shared_mutex changing_;
  mutable std::shared_mutex mutex_;
  std::map<std::string, store::Caller> callers_;
};

}  // namespace traygrid
