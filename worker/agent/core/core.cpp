#include "worker/agent/core/core.hpp"

#include <cassert>

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t remembered_jobs = 8;
constexpr auto time_between_busy_turns = 250ms;
// For a command to save its state in. An urgent job is to have the slot within five seconds.
constexpr auto grace_at_eviction = 4s;
constexpr auto grace_at_leaving = 8s;
constexpr auto longest_leaving = 15s;
// That takes some ten seconds. A new hello may then mend matters, or bring out the reason.
constexpr int refusals_to_end_session = 10;
// A request this large may be the cause of its own failure, as when the master has room only for small ones.
constexpr std::size_t large_result_bytes = 64 << 10;
constexpr auto rest_of_large_result = 3s;

}  // namespace

Core::Core(Time now, Role role, Hello hello, Ports ports)
    : role_(role),
      profile_(hello.profile),
      hello_(std::move(hello)),
      ports_(ports),
      conditions_{.offered = profile_.hardware, .present = profile_.hardware},
      link_(hello_.session) {
  load_results(now);
}

Hello Core::hello() const {
  Hello hello = hello_;
  hello.profile = profile_;
  for (const auto& [attempt, pack] : packs_) hello.kept.push_back(attempt);
  return hello;
}

Time Core::advance(Time now) {
  if (!conditions_.stops_packs()) start_what_fits(now);
  enforce_timeouts(now);
  for (auto& [attempt, pack] : packs_) {
    if (pack.is<PendingVerdict>()) settle_verdict(now, pack);
  }
  save_due(now, now);
  start_uploads(now);
  return std::min(sync_if_due(now), packs_.empty() ? Time::max() : now + time_between_busy_turns);
}

Time Core::sync_if_due(Time now) {
  if (const Time due = link_.due(!is_well_stocked()); now < due) return due;
  SyncRequest request = compose(now);
  if (link_.is_worth_sending(request)) {
    link_.note_sent(now, request);
    ports_.network.sync(std::move(request), link_.patience());
  }
  return Time::max();
}

// Each pack is named exactly once: by its result, or in one of the lists.
SyncRequest Core::compose(Time now) const {
  SyncRequest request{.withheld = conditions_.withheld, .traffic = ports_.network.traffic()};
  if (role_.term_ends)
    request.time_left = std::max(std::chrono::floor<std::chrono::milliseconds>(*role_.term_ends - now), 0ms);
  const std::vector<AttemptId> batch = choose_batch(now);
  for (const auto& [attempt, pack] : packs_) {
    if (std::ranges::binary_search(batch, attempt)) {
      const KeptResult& kept = pack.as<Reporting>()->kept;
      request.results.push_back(with_pieces(kept.result, kept.pieces));
    } else {
      list_for(pack, request.holdings).push_back(attempt);
    }
  }
  for (const auto& [id, job] : jobs_) request.known_jobs.push_back(id);
  return request;
}

std::vector<AttemptId>& Core::list_for(const Pack& pack, Holdings& holdings) const {
  if (const auto* reporting = pack.as<Reporting>())
    return reporting->kept.result.begun ? holdings.uploading : holdings.queued;
  if (pack.is<SavingState, PendingVerdict, Uploading>()) return holdings.uploading;
  if (conditions_.stops_packs()) return holdings.frozen;
  if (const auto* queued = pack.as<Queued>()) return queued->frozen ? holdings.frozen : holdings.queued;
  const auto* frozen = pack.as<Frozen>();
  return frozen != nullptr && frozen->by_master ? holdings.frozen : holdings.running;
}

void Core::on_reply(Time now, std::int64_t sequence, const SyncReply& reply) {
  const bool was_in_touch = link_.is_in_touch();
  const bool is_latest = link_.take_reply(sequence, reply);
  // The master says these only once, and they hold even if the request has been overtaken.
  for (const Part& blob : reply.lost_blobs) ports_.network.resupply(blob);
  if (reply.wants_profile) link_.announce(profile_);
  if (!is_latest) return;
  if (!was_in_touch) ports_.host.log(log::Level::info, "back in touch with the master");
  for (const Receipt& receipt : reply.receipts) take_receipt(now, receipt);
  for (const AttemptId attempt : reply.stop) forget(attempt);
  for (const JobBrief& job : reply.jobs) learn_job(job);
  for (const Lease& lease : reply.leases) take_lease(now, lease);
  obey(now, reply);
  forget_idle_jobs();
}

void Core::on_sync_failed(Time now, std::int64_t sequence, const Error& error) {
  const Error::Kind kind = error.kind();
  const bool expels = kind == Error::Kind::unauthenticated || kind == Error::Kind::conflict;
  const bool refused = !expels && !error.retry_can_help() && kind != Error::Kind::untrusted;
  if (expels) {
    if (link_.take_failure(sequence, false)) expulsion_ = error;
    return;
  }
  if (!take_failure(sequence, error, refused)) return;
  if (refused) return note_refusal(now, fmt::format("the master refuses its result: {}", error.what()));
  for (const AttemptId attempt : link_.borne()) {
    Pack* pack = find<Reporting>(attempt);
    if (pack != nullptr && pack->kept()->json_bytes > large_result_bytes)
      pack->as<Reporting>()->rests_until = now + rest_of_large_result;
  }
}

// A batch shrinks with the limit that the network has learnt, but one result's list of files cannot.
void Core::on_sync_capped(Time now, std::int64_t sequence, const Error& error) {
  if (take_failure(sequence, error, false) && link_.borne().size() == 1) {
    note_refusal(
        now,
        "the list of its files is too long for a proxy between the worker and the master: put them in "
        "an archive");
  }
}

bool Core::take_failure(std::int64_t sequence, const Error& error, bool refused) {
  const bool was_in_touch = link_.is_in_touch();
  if (!link_.take_failure(sequence, refused)) return false;
  if (was_in_touch)
    ports_.host.log(log::Level::warning,
                    fmt::format("{}; packs run on, and their results are kept", error.what()));
  return true;
}

// A lease of an unknown job is ignored: the next request shows that, and the master sends both again.
void Core::take_lease(Time now, const Lease& lease) {
  if (packs_.contains(lease.attempt) || !jobs_.contains(lease.job)) return;
  Pack& pack = packs_.emplace(lease.attempt, lease).first->second;
  if (conditions_.withheld || !fits(lease)) return hand_back(now, pack, {});
  if (auto objection = ports_.host.objection_to(job_of(pack), lease))
    return finish(now, pack, {.error = std::move(*objection)});
  if (execution_of(job_of(pack)).keeps_runner) jobs_with_runners_.insert(lease.job);
  fetch_inputs(pack);
}

void Core::obey(Time now, const SyncReply& reply) {
  const auto for_each = [&](const std::vector<AttemptId>& attempts, auto act) {
    for (const AttemptId attempt : attempts) {
      if (Pack* pack = find<Queued, Seated, Running, Frozen>(attempt)) act(*pack);
    }
  };
  for_each(reply.recall, [&](Pack& pack) {
    if (pack.is<Queued>()) hand_back(now, pack, {});
  });
  for_each(reply.evict, [&](Pack& pack) { hand_back(now, pack, grace_at_eviction); });
  for_each(reply.freeze, [&](Pack& pack) { freeze(pack, true); });
  for_each(reply.thaw, [](Pack& pack) {
    if (auto* queued = pack.as<Queued>()) queued->frozen = false;
    if (auto* frozen = pack.as<Frozen>()) frozen->by_master = false;
  });
  for_each(reply.relay, [&](const Pack& pack) { ports_.network.relay(pack.attempt()); });
}

void Core::forget(AttemptId attempt) {
  const auto node = packs_.extract(attempt);
  if (!node) return;
  Pack& pack = node.mapped();
  if (pack.has_runner()) ports_.runners.stop(attempt);
  ports_.inputs.release(attempt);
  ports_.network.cancel(attempt);
  if (const KeptResult* kept = pack.kept(); kept == nullptr || kept->has_files) ports_.outbox.remove(attempt);
}

void Core::forget_idle_jobs() {
  if (jobs_.size() <= remembered_jobs) return;
  std::erase_if(jobs_, [&](const auto& job) {
    return std::ranges::none_of(packs_,
                                [&](const auto& pack) { return pack.second.lease().job == job.first; });
  });
}

// With more packs queued than running, results can wait a moment to travel together.
bool Core::is_well_stocked() const {
  int surplus = 0;
  for (const auto& [attempt, pack] : packs_) {
    if (pack.is_unfinished()) surplus += pack.placement() == nullptr ? 1 : -1;
  }
  return surplus > 0;
}

// Results that cannot be handed in stay in the outbox for the next session.
bool Core::is_session_over() const {
  const bool is_shut_out = link_.refusals() >= refusals_to_end_session;
  if (!is_shut_out && (!winding_down_ || has_pack<Seated, Uploading, Reporting>())) return false;
  return !has_pack<Running, Frozen, SavingState, PendingVerdict>();
}

// Checkpoints are worth a short wait, and so is a result that lacks only its verdict. One that has not gone
// up by then stays in the outbox. A pilot's outbox goes with it, so it waits for its results too.
void Core::begin_leaving(Time now) {
  const auto is_worth_waiting_for = [&](const auto& entry) {
    const auto* pending = entry.second.template as<PendingVerdict>();
    return pending != nullptr ? pending->awaits_input_check : saves_state(entry.second);
  };
  if (!role_.pilot && std::ranges::none_of(packs_, is_worth_waiting_for)) return;
  leaves_by_ = now + longest_leaving;
  for (auto& [attempt, pack] : packs_) {
    if (pack.is_unfinished()) hand_back(now, pack, grace_at_leaving);
  }
  on_conditions(now, conditions_);
}

bool Core::delays_leaving(Time now) const {
  if (!leaves_by_ || now >= *leaves_by_) return false;
  return std::ranges::any_of(packs_, [&](const auto& entry) {
    const Pack& pack = entry.second;
    if (const auto* pending = pack.as<PendingVerdict>()) return pending->awaits_input_check;
    return pack.is_unfinished() || link_.is_in_touch();
  });
}

SyncRequest Core::farewell(Time now) {
  for (auto next = packs_.begin(); next != packs_.end();) {
    Pack& pack = next++->second;
    if (pack.is<Queued, Seated>()) {
      hand_back(now, pack, {});
    } else if (pack.kept() == nullptr) {
      forget(pack.attempt());
    }
  }
  SyncRequest request = compose(now);
  request.leaving = true;
  link_.note_sent(now, request);
  return request;
}

void Core::check_invariants() const {
  std::set<std::string> taken_gpus;
  int uploads = 0;
  for (const auto& [attempt, pack] : packs_) {
    assert(pack.attempt() == attempt);
    assert((pack.is<Uploading, Reporting>() || jobs_.contains(pack.lease().job)));
    // While the owner has the machine, only a pack that saves its state may run.
    assert((!conditions_.stops_packs() || !pack.is<Queued, Seated, Running>()));
    if (const Placement* placement = pack.placement()) {
      for (const std::string& gpu : placement->seat.gpus) {
        assert(!taken_gpus.contains(gpu));
        taken_gpus.insert(gpu);
      }
    }
    if (const auto* uploading = pack.as<Uploading>()) {
      assert(uploading->under_way > 0 || !uploading->unsent.empty());
      assert(uploading->under_way > 0 || uploading->bytes_left == size_of(uploading->unsent));
      uploads += uploading->under_way;
    }
    if (const auto* reporting = pack.as<Reporting>()) assert(reporting->kept.result.attempt == attempt);
  }
  assert(uploads <= max_uploads_under_way);
}

}  // namespace traygrid::agent
