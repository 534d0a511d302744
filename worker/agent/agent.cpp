#include "worker/agent/agent.hpp"

#include "common/os/footprint.hpp"
#include "common/protocol/execution.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/agent/plugin_trust.hpp"
#include "worker/membership/patience.hpp"
#include "worker/update/trusted_key.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;
using Clock = TaskQueue::Clock;

constexpr auto time_between_upkeeps = 2s;
constexpr auto time_between_idle_turns = 5s;
constexpr auto time_between_inquiries = 10s;
constexpr auto time_between_looks_for_deletions = 1s;
constexpr auto rest_before_shrinking = 3s;

Role role_of(const Settings& settings, Site& site) {
  const auto time_left = site.tenure().time_left();
  return {.planner = settings.master_blobs.has_value(),
          .pilot = settings.pilot.has_value(),
          .term_ends = time_left ? std::optional<Time>(Clock::now() + *time_left) : std::nullopt};
}

}  // namespace

Agent::Agent(Settings settings, Site& site, MasterClient& master, Hello hello, std::function<void()> upkeep)
    : settings_(std::move(settings)),
      site_(site),
      master_(master),
      upkeep_(std::move(upkeep)),
      release_key_(update::TrustedKey(settings_.data).read()),
      outbox_(settings_.data / "outbox"),
      inputs_(settings_, master, notifier()),
      line_(master, outbox_, inputs_, loop_, notifier(), std::bind_front(&Agent::learn_urls, this)),
      runners_(settings_, loop_,
               {.finished = [this](Result result) { core_.on_result(Clock::now(), std::move(result)); },
                .printed = [this](const Printed& printed) { line_.relay().pass_on(printed); },
                .saved = std::bind_front(&MasterLine::send_checkpoint, &line_),
                .fetch = std::bind_front(&InputStore::obtain_late, &inputs_)}),
      core_(Clock::now(), role_of(settings_, site), std::move(hello),
            {*this, inputs_, line_, outbox_, *this}) {
  site_.on_change([this] { loop_.post([this] { heed_site(); }); });
}

Agent::~Agent() {
  site_.on_change({});
  site_.steward().report({});
  core_.save_results(Clock::now());
}

Notify Agent::notifier() {
  return [this](const std::stop_token& stop, Event event) {
    loop_.post([this, stop, event = std::move(event)] {
      if (!stop.stop_requested()) event(core_, Clock::now());
    });
  };
}

void Agent::greet(const std::stop_token& stop) {
  activity_.url = master_.access().urls.front();
  site_.steward().report(activity_);
  heed_site();
  const Hello hello = core_.hello();
  Welcome welcome;
  keep_trying("reach the master", stop, [&] {
    upkeep_();
    welcome = ask_master<Welcome>(master_, "/worker/hello", hello, stop);
    if (welcome.urls.empty()) throw unavailable("something other than the master answered the hello");
  });
  learn_urls(welcome.urls);
  log::info("working for {} as {}", master_.access().urls.front(), hello.profile.name);
}

void Agent::run(update::Updater& updater, const std::stop_token& stop) {
  const std::stop_callback wind_down(updater.readiness(),
                                     [this] { loop_.post([this] { core_.wind_down(); }); });
  updater.note_welcome();
  shrink_at_ = Clock::now() + rest_before_shrinking;
  while (!stop.stop_requested() && !core_.is_session_over()) take_turn(stop);
  leave();
}

void Agent::take_turn(const std::stop_token& stop) {
  const Time now = Clock::now();
  const Time next_turn = std::min(core_.advance(now), now + time_between_idle_turns);
  report_activity();
  retire_runners();
  remove_deleted_jobs();
  for (const runner::Inquiry& inquiry : line_.relay().due_inquiries())
    runners_.tell(inquiry.attempt, {.inquiry = inquiry});
  if (now >= next_upkeep_) {
    runners_.review_cores();
    upkeep_();
    heed_release_key();
    next_upkeep_ = now + time_between_upkeeps;
  }
  if (!core_.packs().empty()) shrink_at_ = now + rest_before_shrinking;
  if (now > shrink_at_) {
    shrink_footprint();
    shrink_at_ = Time::max();
  }
  loop_.run_ready(next_turn, stop);
  if (core_.expulsion()) throw Error(*core_.expulsion());
}

void Agent::leave() {
  core_.begin_leaving(Clock::now());
  while (core_.delays_leaving(Clock::now())) take_turn({});
  const SyncRequest farewell = core_.farewell(Clock::now());
  try {
    const SyncReply reply = line_.say_goodbye(farewell);
    core_.on_reply(Clock::now(), farewell.sequence, {.receipts = reply.receipts, .stop = reply.stop});
  } catch (const Error& error) {
    log::info("leaving without a word to the master: {}", error.what());
  }
  upkeep_();
}

void Agent::heed_site() {
  const idle::Ruling ruling = site_.steward().ruling();
  const hardware::Watch::View view = site_.watch().view();
  settings_.memory_bytes = ruling.limits.memory_bytes;
  settings_.disk_reserve_bytes = ruling.limits.disk_reserve_bytes;
  activity_.has_gpus = !view.hardware.gpus.empty();
  core_.on_conditions(Clock::now(), {.withheld = ruling.withheld,
                                     .needs_room = ruling.needs_room,
                                     .is_cooling = ruling.is_cooling,
                                     .always_on = ruling.limits.always_on,
                                     .offered = idle::within(ruling.limits, view.hardware),
                                     .present = view.hardware,
                                     .survey = view.survey,
                                     .driver_changes = view.upheavals,
                                     .release_key = release_key_});
}

// The owner's command and the updater both change the key on disk. One that is lost or damaged is put back.
void Agent::heed_release_key() {
  const update::TrustedKey stored(settings_.data);
  std::string key = stored.read();
  if (key == release_key_) return;
  try {
    if (key.empty()) return stored.accept(release_key_);
  } catch (const std::runtime_error& error) {
    log::warn("the release key is lost: {}", error.what());
  }
  release_key_ = std::move(key);
  trusted_plugins_.clear();
  heed_site();
}

void Agent::learn_urls(const std::vector<std::string>& urls) {
  if (settings_.master_blobs) return;
  master_.learn_urls(urls);
  activity_.url = master_.access().urls.front();
  upkeep_();
}

void Agent::start(const JobBrief& job, const Lease& lease, const runner::Seat& seat, bool late_blobs) {
  if (inputs_.has_new_damage()) runners_.replace_all();
  runners_.start(job, seat, inputs_.note_start(lease.attempt),
                 {lease, outbox_.blob_folder(lease.attempt).string(), late_blobs});
}

void Agent::dismiss(AttemptId attempt, std::chrono::milliseconds grace) {
  runners_.tell(attempt, {.dismissal = runner::Dismissal{attempt, grace}});
}

// A refusal is not remembered, for the owner may mend the pinned key. The master's own worker only compares.
std::optional<std::string> Agent::objection_to(const JobBrief& job, const Lease& lease) {
  if (auto objection = objection_to_running(settings_, job, lease)) return objection;
  if (!execution_of(job).loads_plugin || settings_.master_blobs || trusted_plugins_.contains(job.id))
    return std::nullopt;
  try {
    require_trusted_plugin(job, settings_.data);
  } catch (const std::runtime_error& error) {
    return fmt::format("this worker does not trust the plug-in {}: {}", job.app, error.what());
  }
  trusted_plugins_.insert(job.id);
  return std::nullopt;
}

// An app's runner waits for its job's next round, and only the master knows whether one will come.
void Agent::retire_runners() {
  runners_.retire_idle();
  std::vector<JobId> awaited = runners_.awaited_jobs();
  if (awaited.empty() || Clock::now() < next_inquiry_) return;
  next_inquiry_ = Clock::now() + time_between_inquiries;
  line_.ask_about(std::move(awaited), [this](JobId job) { runners_.retire_idle_of(job); });
}

// An idle runner holds its job's software, so it goes first.
void Agent::remove_deleted_jobs() {
  inputs_.finish_removing();
  if (!line_.has_news_of_deletions() || Clock::now() < next_look_for_deletions_) return;
  next_look_for_deletions_ = Clock::now() + time_between_looks_for_deletions;
  line_.find_deleted(inputs_.jobs(), [this](const std::vector<JobId>& deleted) {
    for (const JobId job : deleted) runners_.retire_idle_of(job);
    inputs_.remove_deleted(deleted);
  });
}

void Agent::report_activity() {
  activity_.connected = core_.is_in_touch();
  activity_.jobs.clear();
  activity_.holds_packs = false;
  bool awaits_verdicts = false;
  bool has_results = false;
  for (const auto& [attempt, pack] : core_.packs()) {
    activity_.holds_packs |= pack.is_unfinished();
    awaits_verdicts |= pack.is<PendingVerdict>();
    has_results |= pack.is<Uploading, Reporting>();
    if (pack.placement() == nullptr ||
        std::ranges::count(activity_.jobs, pack.lease().job.value, &idle::RunningJob::id) > 0)
      continue;
    const JobBrief& job = core_.job_of(pack);
    activity_.jobs.push_back({job.id.value, job.name.empty() ? job.app : job.name, job.owner});
  }
  site_.steward().report(activity_);
  if (settings_.pilot) site_.tenure().note_activity(!activity_.jobs.empty() || awaits_verdicts, has_results);
}

}  // namespace traygrid::agent
