#include "master/tokens.hpp"

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"

namespace traygrid {

Tokens::Tokens(Coordinator& coordinator) : coordinator_(coordinator) {
  coordinator_.write([&](store::Database& database) {
    planner_ = store::reset_planner(database);
    callers_ = store::load_tokens(database);
  });
}

std::optional<store::Caller> Tokens::find(std::string_view token) const {
  const std::string hash = sha256(token);
  const std::shared_lock lock(mutex_);
  const auto found = callers_.find(hash);
  return found == callers_.end() ? std::nullopt : std::optional(found->second);
}

std::string Tokens::issue(const store::Caller& caller) {
  std::string token = random_token();
  const std::string hash = sha256(token);
  coordinator_.write([&](store::Database& database) { store::add_token(database, hash, caller); });
  remember(hash, caller);
  return token;
}

WorkerId Tokens::enrol_worker(const std::string& credential, const std::string& invite_name) {
  constexpr std::size_t least_credential_bytes = 32;
  if (credential.size() < least_credential_bytes) {
    throw bad_input("a credential must be at least {} random characters", least_credential_bytes);
  }
  const std::string hash = sha256(credential);
  std::optional<store::Caller> caller;
  coordinator_.write([&](store::Database& database) {
    caller = store::find_token(database, hash);
    if (caller) return;
    caller = {Role::worker, invite_name, store::add_worker(database)};
    store::add_token(database, hash, *caller);
  });
  if (!caller->worker) throw bad_input("that credential is in use; a worker must invent its own");
  remember(hash, *caller);
  return *caller->worker;
}

void Tokens::remember(const std::string& token_hash, const store::Caller& caller) {
  const std::scoped_lock lock(mutex_);
  callers_[token_hash] = caller;
}

}  // namespace traygrid
