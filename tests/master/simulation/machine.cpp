#include "tests/master/simulation/machine.hpp"

#include <algorithm>

namespace traygrid::simulation {

using namespace std::chrono_literals;

void Machine::crash() {
  connected_ = false;
  held_.clear();
  asked_at_.reset();
}

void Machine::connect(Master& master) {
  Hello hello{.session = std::to_string(++session_),
              .profile = {.name = fmt::format("w{}", id_),
                          .hardware = {.cpus = cpus_, .memory_bytes = 100, .paths = {{}}},
                          .apps = {{"app", 1}},
                          .shares = {{"/lab"}}}};
  for (const auto& [attempt, kept] : outbox_) hello.kept.push_back(attempt);
  master.hello(id_, hello, [this](const std::optional<Error>& error) { connected_ = !error; });
}

void Machine::compute(Time step) {
  for (auto next = held_.begin(); next != held_.end();) {
    Held& pack = next++->second;
    if (pack.seated) pack.spent += step;
    if (!pack.seated || pack.spent < pack.result.runtime) continue;
    outbox_[pack.attempt.id] = {pack.attempt.pack, pack.result};
    held_.erase(AttemptId{pack.attempt.id});
    has_news_ = true;
  }
  seat_what_fits();
}

std::optional<SyncRequest> Machine::poll(Time now) {
  if (!connected_ || (asked_at_ && now < *asked_at_ + (has_news_ ? 1s : 8s))) return std::nullopt;
  asked_at_ = now;
  has_news_ = false;
  SyncRequest request{.session = std::to_string(session_), .sequence = ++sequence_};
  for (const auto& [id, pack] : held_) {
    auto& unfrozen = pack.seated || pack.spent > 0s ? request.holdings.running : request.holdings.queued;
    (pack.frozen ? request.holdings.frozen : unfrozen).push_back(id);
  }
  for (const auto& [id, kept] : outbox_) request.results.push_back(kept.second);
  return request;
}

std::vector<std::pair<PackId, Result>> Machine::receive(std::int64_t sequence, const SyncReply& answer) {
  std::vector<std::pair<PackId, Result>> accepted;
  if (!connected_ || !asked_at_ || sequence != sequence_) return accepted;
  asked_at_.reset();
  for (const Receipt& receipt : answer.receipts) {
    const auto kept = outbox_.extract(receipt.attempt);
    if (kept && receipt.verdict == Verdict::accepted) accepted.push_back(kept.mapped());
  }
  for (const AttemptId id : answer.stop) held_.erase(id);
  for (const Lease& lease : answer.leases) {
    const scheduler::Attempt attempt{.id = lease.attempt,
                                     .pack = {lease.job, lease.round, lease.index},
                                     .resources = lease.resources,
                                     .compares = !lease.rivals.empty()};
    if (!outbox_.contains(attempt.id)) held_.try_emplace(attempt.id, Held{attempt, fate_(attempt)});
  }
  for (const AttemptId id : answer.evict) hand_back(id);
  for (const AttemptId id : answer.recall) {
    if (held_.contains(id) && !held_.at(id).seated && held_.at(id).spent == 0s) hand_back(id);
  }
  for (auto& [id, pack] : held_) {
    if (std::ranges::count(answer.freeze, id) > 0)
      pack = {pack.attempt, pack.result, pack.spent, false, true};
    if (std::ranges::count(answer.thaw, id) > 0) pack.frozen = false;
  }
  seat_what_fits();
  return accepted;
}

void Machine::seat_what_fits() {
  int free = cpus_;
  for (const auto& [id, pack] : held_) free -= pack.seated ? pack.attempt.resources.cpus : 0;
  for (auto& [id, pack] : held_) {
    if (pack.seated || pack.frozen || pack.attempt.resources.cpus > free) continue;
    free -= pack.attempt.resources.cpus;
    pack.seated = true;
  }
}

void Machine::hand_back(AttemptId id) {
  if (!held_.contains(id)) return;
  const Held pack = held_.extract(id).mapped();
  outbox_[id] = {pack.attempt.pack,
                 {.attempt = id, .outcome = Outcome::returned, .begun = pack.seated || pack.spent > 0s}};
}

}  // namespace traygrid::simulation
