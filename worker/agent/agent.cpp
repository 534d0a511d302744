#include "worker/agent/agent.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/patience.hpp"
#include "worker/agent/seating.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;
using Clock = TaskQueue::Clock;

constexpr std::size_t remembered_jobs = 8;
constexpr auto time_between_inquiries = 10s;

}  // namespace

Agent::Agent(Settings settings, Site& site, MasterClient& master, Hello hello,
             std::function<void()> urls_changed)
    : settings_(std::move(settings)),
      site_(site),
      master_(master),
      hello_(std::move(hello)),
      urls_changed_(std::move(urls_changed)),
      outbox_(settings_.data / "outbox", master, loop_),
      runners_(settings_, loop_, [this](Result result) { take_result(std::move(result)); }),
      link_(master, loop_, hello_.session,
            {.compose = [this] { return compose(); },
             .receive = [this](const SyncReply& reply) { receive(reply); }}) {
  if (!settings_.master_blobs) cache_.emplace(settings_.blob_folder(), settings_.cache_bytes, master);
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
  while (!stop.stop_requested() && !has_wound_down()) {
    if (!ruling_.withheld) start_what_fits();
    report_activity();
    enforce_timeouts();
    retire_runners();
    const auto next_look = Clock::now() + (held_.empty() ? 5s : 250ms);
    loop_.run_ready(std::min(link_.update(!is_well_stocked()), next_look), stop);
  }
  while (!held_.empty()) {
    const auto& [attempt, pack] = *held_.begin();
    pack.started ? drop(attempt) : finish({.attempt = attempt, .outcome = Outcome::returned, .begun = false});
  }
  doubts_.clear();
  link_.say_goodbye();
}

SyncRequest Agent::compose() const {
  SyncRequest request{.withheld = ruling_.withheld};
  Holdings& holdings = request.holdings;
  for (const auto& [attempt, pack] : held_) {
    auto& unfrozen = pack.seat || pack.started ? holdings.running : holdings.queued;
    (pack.frozen || ruling_.withheld ? holdings.frozen : unfrozen).push_back(attempt);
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

void Agent::learn_job(const JobBrief& brief) {
  KnownJob& job = jobs_[brief.id];
  job.brief = brief;
  for (Part& blob : blobs_of(brief.inputs)) job.input_blobs.insert(std::move(blob.sha256));
}

void Agent::take_lease(const Lease& lease) {
  if (held_.contains(lease.attempt) || doubts_.contains(lease.attempt) || outbox_.contains(lease.attempt) ||
      !jobs_.contains(lease.job))
    return;
  if (ruling_.withheld || !fits(lease))
    return outbox_.add({.attempt = lease.attempt, .outcome = Outcome::returned, .begun = false});
  if (!jobs_.at(lease.job).brief.is_command()) jobs_with_runners_.insert(lease.job);
  fetch_inputs(held_[lease.attempt] = {.lease = lease});
}

void Agent::obey(const SyncReply& reply) {
  const auto for_held = [&](const std::vector<AttemptId>& attempts, auto act) {
    for (const AttemptId attempt : attempts) {
      if (held_.contains(attempt)) act(attempt, held_.at(attempt));
    }
  };
  for_held(reply.recall, [&](AttemptId /*attempt*/, const Held& pack) {
    if (!pack.seat && !pack.started) hand_back(pack);
  });
  for_held(reply.evict, [&](AttemptId /*attempt*/, const Held& pack) { hand_back(pack); });
  for_held(reply.freeze, [&](AttemptId attempt, Held& pack) {
    pack.frozen = true;
    pack.seat.reset();
    runners_.set_frozen(attempt, true);
  });
  for_held(reply.thaw, [](AttemptId /*attempt*/, Held& pack) { pack.frozen = false; });
}

std::vector<Part> Agent::blobs_to_fetch(const Lease& lease) const {
  if (!cache_) return {};
  const KnownJob& job = jobs_.at(lease.job);
  std::vector<Part> blobs = blobs_of(lease.data.files);
  if (lease.data.input_blobs) {
    std::ranges::copy_if(*lease.data.input_blobs, std::back_inserter(blobs),
                         [&](const Part& blob) { return job.input_blobs.contains(blob.sha256); });
  } else if (!job.input_blobs.empty()) {
    std::ranges::move(blobs_of(job.brief.inputs), std::back_inserter(blobs));
  }
  return blobs;
}

void Agent::fetch_inputs(Held& pack) {
  std::vector<Part> blobs = blobs_to_fetch(pack.lease);
  pack.has_inputs = blobs.empty();
  if (pack.has_inputs) return;

  // The pack is still held for as long as `stop` has not been requested.
  fetches_.post([this, &pack, blobs = std::move(blobs), stop = pack.stop.get_token()] {
    if (stop.stop_requested()) return;
    try {
      loop_.post([&pack, stop, inputs = cache_->obtain(blobs, stop)] {
        if (stop.stop_requested()) return;
        pack.inputs = inputs;
        pack.has_inputs = true;
      });
    } catch (const Error& error) {
      loop_.post([this, &pack, stop, error] {
        if (!stop.stop_requested())
          finish({.attempt = pack.lease.attempt,
                  .error = fmt::format("cannot fetch an input: {}", error.what())});
      });
    }
  });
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
    const bool may_sit = !pack.frozen && (pack.started || !winding_down_.stop_requested());
    if (!pack.seat && may_sit && free.covers(pack.lease.resources)) {
      seat(pack, taken_gpus);
      if (pack.seat) occupy(pack);
    }
    if (pack.seat && pack.has_inputs && !pack.started) {
      pack.started = Clock::now();
      runners_.start(jobs_.at(pack.lease.job).brief, *pack.seat,
                     {pack.lease, outbox_.blob_folder(attempt).string()});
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
    if (!job.timeout || job.is_command() || settings_.master_blobs || !pack.started ||
        Clock::now() - *pack.started < *job.timeout)
      continue;
    runners_.stop(pack.lease.attempt);
    finish({.attempt = pack.lease.attempt,
            .error = "timed out after " + format_duration(*job.timeout),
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
