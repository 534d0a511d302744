// The tokens that open the API. They are stored only as hashes, and looked up in memory. Any thread may call.
#pragma once

#include <shared_mutex>

#include "master/coordinator.hpp"
#include "master/store/accounts.hpp"
#include "master/token_uses.hpp"

namespace traygrid {

class Tokens {
 public:
  // Revokes the credential that the master's own worker had at the last start.
  explicit Tokens(Coordinator& coordinator);

  std::optional<store::Caller> find(std::string_view token) const;
  std::optional<store::Caller> find_by_hash(const std::string& token_hash) const;
  // Who gets a name that has jobs, but no invite any more.
  enum class Holder { new_if_free, same };
  struct Issued {
    std::string token;
    std::optional<std::string> former_holder;  // The name that those jobs were moved to.
  };

  // `actor` is who asks, for the audit trail. Throws bad_input if the name looks like another invite's.
  Issued issue(const store::Caller& caller, const std::string& actor, Holder holder = Holder::new_if_free);
  // Trades one use of a person's invite, or a sign-on, for a token. That expires with the invite, unless a
  // time is given.
  std::string log_in(const std::string& invite_hash, std::optional<std::int64_t> expires_at = {});
  std::string issue_for_planner();
  // Makes a worker whose token is `credential`, unless there is one already. If the sponsor is a worker
  // and no invite, the new one is its clone.
  WorkerId enrol_worker(const std::string& credential, const std::string& sponsor_hash);
  TokenStatus revoke(TokenId id, const std::string& actor);
  // Also revokes its clones, and takes them all off the roster.
  void revoke_worker(const WorkerStatus& worker, const std::string& actor);
  // At its own wish. Its clones stay.
  void let_leave(const WorkerStatus& worker);
  void forget_vanished_pilots();

  // What a transaction has done to tokens, by their hashes.
  struct Revision {
    std::vector<std::string> removed;
    std::map<std::string, store::Caller> current;
  };
  // Runs `transaction` while no other token is added or revoked, and takes over what it reports.
  void revise(const std::function<void(Revision&)>& transaction);

  TokenUses& uses() { return uses_; }

 private:
  void remove_worker(WorkerId worker, const std::string& actor, const std::string& detail);
  void forget_expired();
  void remember(const std::string& token_hash, const store::Caller& caller);
  void forget_after(const std::vector<std::string>& token_hashes, const std::function<void()>& removal);

  Coordinator& coordinator_;
  TokenUses uses_{coordinator_};
  WorkerId planner_;
  // Shared while a token is added and exclusive while one is revoked, so that memory follows the disk's
  // order.
  std::shared_mutex changing_;
  mutable std::shared_mutex mutex_;
  std::map<std::string, store::Caller> callers_;
};

}  // namespace traygrid
