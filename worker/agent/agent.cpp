#include "worker/agent/agent.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "common/plugin/job.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/footprint.hpp"
#include "worker/agent/patience.hpp"
#include "worker/agent/seating.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;
using Clock = TaskQueue::Clock;

constexpr std::size_t remembered_jobs = 8;
constexpr auto time_between_inquiries = 10s;
constexpr auto rest_before_shrinking = 3s;
// For a command to save its state in. An urgent job is to have the slot within five seconds.
constexpr auto grace_at_eviction = 4s;
constexpr auto grace_at_leaving = 8s;
constexpr auto longest_leaving = 15s;
constexpr auto longest_dismissal = 10min;  // Most of it for copying a large checkpoint.

}  // namespace

Agent::Agent(Settings settings, Site& site, MasterClient& master, Hello hello,
             std::function<void()> urls_changed)
    : settings_(std::move(settings)),
      site_(site),
      master_(master),
      hello_(std::move(hello)),
      urls_changed_(std::move(urls_changed)),
      outbox_(settings_.data / "outbox", master, loop_),
      checkpoints_(master),
      relay_(master, loop_),
      runners_(
          settings_, loop_,
          {.finished = [this](Result result) { take_result(std::move(result)); },
           .printed = [this](const Printed& printed) { relay_.pass_on(printed); },
           .saved =
               [this](const Checkpoint& checkpoint, Checkpoints::Blobs blobs) {
                 checkpoints_.send(checkpoint, std::move(blobs),
                                   held_.at(checkpoint.attempt).stop.get_token());
               },
           .fetch = [this](const Part& blob,
                           const std::stop_token& stop) { return cache_.value().obtain({blob}, stop); }}),
      link_(master, loop_, hello_.session,
            {.compose = [this] { return compose(); },
             .receive = [this](const SyncReply& reply) { receive(reply); }}) {
  if (!settings_.master_blobs || settings_.late_blobs)
    software_.emplace(settings_.data, cache_.emplace(settings_.blob_folder(), settings_.cache_bytes, master));
  site_.on_change([this] { loop_.post([this] { heed_site(); }); });
}

Agent::~Agent() {
  site_.on_change({});
  site_.steward().report({});
  for (const auto& [attempt, pack] : held_) pack.stop.request_stop();
}

void Agent::run(update::Updater& updater, const std::stop_token& stop) {
  activity_.url = master_.access().urls.front();
  site_.steward().report(activity_);
  heed_site();
  hello_.kept = outbox_.attempts();
  keep_trying("reach the master", stop,
              [&] { receive({.urls = master_.post<Welcome>("/worker/hello", hello_, stop).urls}); });
  log::info("working for {} as {}", master_.access().urls.front(), hello_.profile.name);

  winding_down_ = updater.readiness();
  const std::stop_callback wake(winding_down_, [this] { loop_.post([] {}); });
  updater.note_welcome();
  shrink_at_ = Clock::now() + rest_before_shrinking;
  while (!stop.stop_requested() && !has_wound_down()) take_turn(stop);
  leave();
}

void Agent::take_turn(const std::stop_token& stop) {
  if (!ruling_.withheld) start_what_fits();
  settle_doubts();
  report_activity();
  enforce_timeouts();
  retire_runners();
  for (const runner::Inquiry& inquiry : relay_.due_inquiries())
    runners_.tell(inquiry.attempt, {.inquiry = inquiry});
  const bool busy = outbox_.save_overdue() || !held_.empty() || !doubts_.empty() || leaving_;
  if (busy) shrink_at_ = Clock::now() + rest_before_shrinking;
  if (Clock::now() > shrink_at_) {
    shrink_footprint();
    shrink_at_ = Clock::time_point::max();
  }
  const auto next_look = Clock::now() + (busy ? 250ms : 5s);
  loop_.run_ready(std::min(link_.update(!is_well_stocked()), next_look), stop);
}

// Checkpoints are worth a short wait. One that has not gone up by then stays in the outbox. A pilot's
// outbox goes with it, so it waits for its results too.
void Agent::leave() {
  if (settings_.pilot ||
      std::ranges::any_of(held_, [&](const auto& pack) { return saves_state(pack.second); })) {
    leaving_ = true;
    for (auto next = held_.begin(); next != held_.end();) hand_back(next++->second, grace_at_leaving);
    heed_site();
    const auto deadline = Clock::now() + longest_leaving;
    const auto is_awaited = [&] {
      return !held_.empty() || (link_.is_in_touch() && !outbox_.attempts().empty());
    };
    while (is_awaited() && Clock::now() < deadline) take_turn({});
  }
  while (!held_.empty()) {
    const auto& [attempt, pack] = *held_.begin();
    pack.started ? drop(attempt) : finish({.attempt = attempt, .outcome = Outcome::returned, .begun = false});
  }
  doubts_.clear();
  link_.say_goodbye();
}

SyncRequest Agent::compose() const {
  SyncRequest request{.withheld = ruling_.withheld, .time_left = site_.tenure().time_left()};
  Holdings& holdings = request.holdings;
  for (const auto& [attempt, pack] : held_) {
    auto& unfrozen = pack.seat || pack.started ? holdings.running : holdings.queued;
    auto& kept = pack.frozen || ruling_.withheld ? holdings.frozen : unfrozen;
    (pack.dismissed ? holdings.uploading : kept).push_back(attempt);
  }
  for (const auto& [attempt, doubt] : doubts_) holdings.uploading.push_back(attempt);
  for (const auto& [id, job] : jobs_) request.known_jobs.push_back(id);
  outbox_.fill(request);
  return request;
}

void Agent::receive(const SyncReply& reply) {
  for (const Receipt& receipt : reply.receipts) outbox_.remove(receipt.attempt);
  for (const AttemptId attempt : reply.stop) drop(attempt);
  for (const JobBrief& job : reply.jobs) learn_job(job);
  for (const Lease& lease : reply.leases) take_lease(lease);
  obey(reply);
  forget_idle_jobs();
  if (!settings_.master_blobs && std::exchange(urls_, reply.urls) != reply.urls) {
    master_.learn_urls(urls_);
    activity_.url = master_.access().urls.front();
    urls_changed_();
  }
}

void Agent::take_lease(const Lease& lease) {
  if (held_.contains(lease.attempt) || doubts_.contains(lease.attempt) || outbox_.contains(lease.attempt) ||
      !jobs_.contains(lease.job))
    return;
  if (ruling_.withheld || !fits(lease))
    return outbox_.add({.attempt = lease.attempt, .outcome = Outcome::returned, .begun = false});
  if (auto objection = objection_to(lease))
    return outbox_.add({.attempt = lease.attempt, .error = std::move(*objection)});
  if (!jobs_.at(lease.job).brief.is_command()) jobs_with_runners_.insert(lease.job);
  fetch_inputs(held_[lease.attempt] = {.lease = lease});
}

void Agent::obey(const SyncReply& reply) {
  const auto for_held = [&](const std::vector<AttemptId>& attempts, auto act) {
    for (const AttemptId attempt : attempts) {
      if (held_.contains(attempt) && !held_.at(attempt).dismissed) act(attempt, held_.at(attempt));
    }
  };
  for_held(reply.recall, [&](AttemptId /*attempt*/, Held& pack) {
    if (!pack.seat && !pack.started) hand_back(pack, {});
  });
  for_held(reply.evict, [&](AttemptId /*attempt*/, Held& pack) { hand_back(pack, grace_at_eviction); });
  for_held(reply.freeze, [&](AttemptId attempt, Held& pack) {
    pack.frozen = true;
    pack.seat.reset();
    runners_.set_frozen(attempt, true);
  });
  for_held(reply.thaw, [](AttemptId /*attempt*/, Held& pack) { pack.frozen = false; });
  for_held(reply.relay,
           [&](AttemptId attempt, const Held& pack) { relay_.begin(attempt, pack.stop.get_token()); });
}

// A pack takes its seat even while its inputs are on their way, so that the master and we count alike.
void Agent::start_what_fits() {
  Resources free = resources_of(hello_.profile.hardware);
  std::set<std::string> taken_gpus;
  const auto occupy = [&](const Held& pack) {
    free.take(pack.lease.resources);
    taken_gpus.insert(pack.seat->gpus.begin(), pack.seat->gpus.end());
  };
  for (const auto& [attempt, pack] : held_) {
    if (pack.seat) occupy(pack);
  }
  for (auto& [attempt, pack] : held_) {
    const bool may_sit = !pack.frozen && !pack.dismissed && (pack.started || !winding_down_.stop_requested());
    if (!pack.seat && may_sit && free.covers(pack.lease.resources)) {
      seat(pack, taken_gpus);
      if (pack.seat) occupy(pack);
    }
    if (pack.seat && (pack.has_inputs || pack.needs_no_wait) && !pack.started) {
      pack.started = Clock::now();
      runners_.start(
          jobs_.at(pack.lease.job).brief, *pack.seat, pack.software,
          {pack.lease, outbox_.blob_folder(attempt).string(), settings_.late_blobs || !pack.has_inputs});
    }
  }
}

void Agent::seat(Held& pack, const std::set<std::string>& taken_gpus) {
  KnownJob& job = jobs_.at(pack.lease.job);
  const std::optional<int> shard = pack.lease.data.shard;
  Hardware hardware = hello_.profile.hardware;
  if (shard) prefer_gpus(hardware, job.gpus_of_shards[*shard]);
  pack.seat = choose_seat(hardware, taken_gpus, job.brief, pack.lease);
  pack.upheavals = view_.upheavals;
  if (shard && pack.seat) job.gpus_of_shards[*shard] = pack.seat->gpus;
  if (pack.seat && pack.started) runners_.set_frozen(pack.lease.attempt, false);
}

// A runner times a command itself, so as to keep its output; an app's pack can only be killed from outside.
void Agent::enforce_timeouts() {
  for (auto next = held_.begin(); next != held_.end();) {
    const Held& pack = next++->second;
    const JobBrief& job = jobs_.at(pack.lease.job).brief;
    if (pack.dismissed && Clock::now() - *pack.dismissed > longest_dismissal) {
      runners_.stop(pack.lease.attempt);
      finish({.attempt = pack.lease.attempt, .outcome = Outcome::returned});
      continue;
    }
    if (!job.timeout || job.is_command() || settings_.master_blobs || !pack.started ||
        Clock::now() - *pack.started < *job.timeout)
      continue;
    runners_.stop(pack.lease.attempt);
    const char* advice = plugin::has_plugin(job) ? ": the plug-in hangs, or needs a longer --timeout" : "";
    finish({.attempt = pack.lease.attempt,
            .error = "timed out after " + format_duration(*job.timeout) + advice,
            .backend = pack.seat->backend,
            .runtime = *job.timeout});
  }
}

// An app's runner waits for its job's next round, and only the master knows whether one will come.
void Agent::retire_runners() {
  runners_.retire_idle();
  const std::vector<JobId> awaited = runners_.awaited_jobs();
  if (awaited.empty() || Clock::now() < next_inquiry_) return;
  next_inquiry_ = Clock::now() + time_between_inquiries;
  inquiry_ = std::jthread([this, awaited](const std::stop_token& stop) {
    try {
      const auto active = master_.post<std::vector<JobId>>("/worker/active-jobs", awaited, stop);
      for (const JobId job : awaited) {
        if (std::ranges::count(active, job) == 0) loop_.post([this, job] { runners_.retire_idle_of(job); });
      }
    } catch (const Error&) {
      return;  // The link reports a master that is away.
    }
  });
}

void Agent::finish(Result result) {
  held_.extract(result.attempt).mapped().stop.request_stop();
  outbox_.add(std::move(result));
}

void Agent::drop(AttemptId attempt) {
  if (const auto pack = held_.extract(attempt)) pack.mapped().stop.request_stop();
  doubts_.erase(attempt);
  runners_.stop(attempt);
  outbox_.remove(attempt);
}

void Agent::forget_idle_jobs() {
  if (jobs_.size() <= remembered_jobs) return;
  std::erase_if(jobs_, [&](const auto& job) {
    return std::ranges::none_of(held_, [&](const auto& pack) { return pack.second.lease.job == job.first; });
  });
}

// With more packs queued than running, results can wait a moment to travel together.
bool Agent::is_well_stocked() const {
  return 2 * std::ranges::count_if(held_, [](const auto& pack) { return !pack.second.seat; }) >
         std::ssize(held_);
}

bool Agent::has_wound_down() const {
  return winding_down_.stop_requested() && outbox_.attempts().empty() && doubts_.empty() &&
         std::ranges::none_of(held_,
                              [](const auto& pack) { return pack.second.seat || pack.second.started; });
}

}  // namespace traygrid::agent
