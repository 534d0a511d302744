#include "master/tokens.hpp"

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "master/scheduler/pilots.hpp"
#include "master/store/audit.hpp"
#include "master/store/people.hpp"

namespace traygrid {
namespace {

AuditNote token_note(const std::string& actor, const std::string& action, const TokenStatus& token) {
  return {actor, action, fmt::format("token {}", token.id),
          fmt::format("{} {}", name_of(token.role), token.name)};
}

std::string clone_note(WorkerId original) { return fmt::format("a clone of worker {}", original); }

}  // namespace

Tokens::Tokens(Coordinator& coordinator) : coordinator_(coordinator) {
  coordinator_.write([&](store::Database& database) {
    planner_ = store::reset_planner(database);
    callers_ = store::load_tokens(database);
  });
}

std::optional<store::Caller> Tokens::find(std::string_view token) const {
  return find_by_hash(sha256(token));
}

std::optional<store::Caller> Tokens::find_by_hash(const std::string& token_hash) const {
  const std::shared_lock lock(mutex_);
  const auto found = callers_.find(token_hash);
  return found == callers_.end() || found->second.has_expired() ? std::nullopt : std::optional(found->second);
}

Tokens::Issued Tokens::issue(const store::Caller& caller, const std::string& actor, Holder holder) {
  forget_expired();
  Issued issued{random_token()};
  const std::string hash = sha256(issued.token);
  const std::shared_lock adding(changing_);
  coordinator_.call(&CoordinatorCore::rewrite, [&](store::Database& database) {
    if (actor != store::master_actor) store::require_distinct_name(database, caller.name);
    store::Vacancy vacancy;
    if (is_person(caller.role) && holder == Holder::new_if_free)
      vacancy = store::vacate_name(database, caller.name, actor);
    issued.former_holder = vacancy.former_holder;
    const TokenId id = store::add_token(database, hash, caller);
    if (!caller.worker) store::audit(database, token_note(actor, "invite", {id, caller.role, caller.name}));
    return vacancy.concerns_scheduler;
  });
  remember(hash, caller);
  return issued;
}

std::string Tokens::issue_for_planner() {
  return issue({Role::worker, "planner", planner_}, store::master_actor).token;
}

std::string Tokens::log_in(const std::string& invite_hash, std::optional<std::int64_t> expires_at) {
  std::string token = random_token();
  store::Caller invite;
  store::Caller login;
  const std::shared_lock adding(changing_);
  coordinator_.write([&](store::Database& database) {
    login = invite = store::use_token(database, invite_hash);
    login.uses_left.reset();
    login.sign_on.reset();
    if (expires_at) login.expires_at = expires_at;
    const TokenId id = store::add_token(database, sha256(token), login);
    store::audit(database, token_note(login.name, "login", {id, login.role, login.name}));
  });
  remember(sha256(token), login);
  if (invite.uses_left == 0) remember(invite_hash, invite);
  return token;
}

WorkerId Tokens::enrol_worker(const std::string& credential, const std::string& sponsor_hash) {
  constexpr std::size_t least_credential_bytes = 32;
  if (credential.size() < least_credential_bytes) {
    throw bad_input("a credential must be at least {} random characters", least_credential_bytes);
  }
  const std::string hash = sha256(credential);
  std::optional<store::Caller> caller;
  store::Caller sponsor;
  const std::shared_lock adding(changing_);
  coordinator_.write([&](store::Database& database) {
    caller = store::find_token(database, hash);
    if (caller) return;
    sponsor = store::use_token(database, sponsor_hash);
    caller = {Role::worker, sponsor.name, store::add_worker(database, sponsor.worker)};
    if (sponsor.uses_left) caller->uses_left = 0;  // Or its clones would get round the invite's limit.
    store::add_token(database, hash, *caller);
    store::audit(database, {sponsor.name, "join", fmt::format("worker {}", *caller->worker),
                            sponsor.worker ? clone_note(*sponsor.worker) : ""});
  });
  if (!caller->worker) throw bad_input("that credential is in use; a worker must invent its own");
  remember(hash, *caller);
  if (sponsor.uses_left == 0) remember(sponsor_hash, sponsor);
  return *caller->worker;
}

TokenStatus Tokens::revoke(TokenId id, const std::string& actor) {
  TokenStatus token;
  std::vector<std::string> hashes;
  const std::scoped_lock revoking(changing_);
  forget_after(hashes, [&] {
    coordinator_.write([&](store::Database& database) {
      const auto next = store::list_tokens(database, {id.value - 1}, 1).items;
      if (next.empty() || next.front().id != id)
        throw not_found("there is no token {}; 'traygrid tokens' lists them", id);
      token = next.front();
      hashes = {store::remove_token(database, id)};
      store::audit(database, token_note(actor, "revoke", token));
    });
  });
  return token;
}

// The original goes last, so that the order can be repeated if it is cut short.
void Tokens::revoke_worker(const WorkerStatus& worker, const std::string& actor) {
  const std::scoped_lock revoking(changing_);
  for (const WorkerId clone : coordinator_.write(store::clones_of, worker.id))
    remove_worker(clone, actor, clone_note(worker.id));
  remove_worker(worker.id, actor, worker.name);
}

void Tokens::let_leave(const WorkerStatus& worker) {
  const std::scoped_lock revoking(changing_);
  remove_worker(worker.id, worker.name, "it has left the grid");
}

void Tokens::forget_vanished_pilots() {
  for (const WorkerId pilot : coordinator_.inspect(scheduler::vanished_pilots)) {
    const std::scoped_lock revoking(changing_);
    remove_worker(pilot, store::master_actor, "a pilot that went without a word");
  }
}

void Tokens::revise(const std::function<void(Revision&)>& transaction) {
  forget_expired();
  Revision revision;
  const std::scoped_lock revising(changing_);
  forget_after(revision.removed, [&] { transaction(revision); });
  for (const auto& [hash, caller] : revision.current) remember(hash, caller);
}

void Tokens::remove_worker(WorkerId worker, const std::string& actor, const std::string& detail) {
  std::vector<std::string> hashes;
  const Coordinator::Change remove = [&](store::Database& database) {
    hashes = store::remove_credentials(database, worker);
    store::audit(database, {actor, "revoke", fmt::format("worker {}", worker), detail});
  };
  forget_after(hashes, [&] {
    try {
      coordinator_.steer(scheduler::RemoveWorker{worker}, remove);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::not_found) throw;
      coordinator_.write(remove);  // It has joined, but never said hello.
    }
  });
}

// They go before their name can pass to another person, or a clock that is put back would revive them.
void Tokens::forget_expired() {
  std::vector<std::string> hashes;
  const std::scoped_lock revoking(changing_);
  forget_after(hashes, [&] {
    coordinator_.write([&](store::Database& database) { hashes = store::remove_expired_tokens(database); });
  });
}

void Tokens::remember(const std::string& token_hash, const store::Caller& caller) {
  const std::scoped_lock lock(mutex_);
  callers_[token_hash] = caller;
}

// Also if it fails: its commit may have gone through unanswered, and a repeat would then find no token.
void Tokens::forget_after(const std::vector<std::string>& token_hashes,
                          const std::function<void()>& removal) {
  std::exception_ptr failure;
  try {
    removal();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  for (const std::string& hash : token_hashes) callers_.erase(hash);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace traygrid
