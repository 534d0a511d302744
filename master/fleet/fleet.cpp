#include "master/fleet/fleet.hpp"

#include <fmt/format.h>

#include "common/log.hpp"
#include "common/pause.hpp"
#include "common/text/quantities.hpp"
#include "master/reports.hpp"
#include "master/scheduler/placement.hpp"
#include "master/store/presences.hpp"

namespace traygrid::fleet {
namespace {

using namespace std::chrono_literals;
using scheduler::Scheduler;
using scheduler::Worker;

constexpr auto time_between_reviews = 1s;
constexpr auto time_between_saves = 1min;
constexpr std::uint64_t least_free_disk_bytes = 100 << 20;

std::string time_since(std::int64_t time_ms) {
  return format_duration(std::chrono::milliseconds(std::max<std::int64_t>(wall_time_ms() - time_ms, 0)));
}

bool would_compute(const Worker& worker, scheduler::Time now) {
  return !worker.online && worker.mode == scheduler::Mode::enabled && !worker.standing.complaint(now);
}

}  // namespace

Fleet::Fleet(Coordinator& coordinator, store::Readers& readers, scheduler::Settings settings)
    : coordinator_(coordinator), settings_(settings) {
  for (auto& [id, presence] : readers.ask(store::load_presences))
    members_.emplace(id, Member{std::move(presence)});
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Fleet::note_hello(WorkerId id, const std::string& address) {
  const std::scoped_lock lock(mutex_);
  Member& member = hear(id, address);
  mark(member, std::nullopt);
  member.farewell = 0;
}

// A machine that is falling asleep may still sync, and so may a request arrive after the farewell that has
// overtaken it.
void Fleet::note_sync(WorkerId id, const std::string& address, const SyncRequest& sync) {
  const std::scoped_lock lock(mutex_);
  Member& member = hear(id, address);
  if (sync.leaving) {
    member.farewell = sync.sequence;
    mark(member, Absence::stopped);
  } else if (member.absence != Absence::asleep && sync.sequence > member.farewell) {
    mark(member, std::nullopt);
  }
}

VitalsReply Fleet::note_vitals(WorkerId id, const std::string& address, const Vitals& vitals) {
  const std::scoped_lock lock(mutex_);
  Member& member = hear(id, address);
  member.has_news |= member.networks != vitals.networks || member.wake.has_value() != vitals.wake.has_value();
  member.networks = vitals.networks;
  member.wake = vitals.wake;
  member.load = vitals.load;
  member.disk_reserve_bytes = vitals.disk_reserve_bytes;
  if (vitals.falls_asleep) {
    mark(member, Absence::asleep);
  } else if (member.absence == Absence::asleep) {
    mark(member, std::nullopt);
  }
  return {std::exchange(member.orders, {}), 2 * settings_.poll_time()};
}

Fleet::Member& Fleet::hear(WorkerId id, const std::string& address) {
  Member& member = members_[id];
  member.seen_ms = wall_time_ms();
  member.has_changed = true;
  member.has_news |= member.address != address;
  member.address = address;
  return member;
}

// A machine that comes back by itself earns new tries. One that was woken earns them only by computing, so
// that none is woken in vain for ever.
void Fleet::mark(Member& member, std::optional<Absence> absence) const {
  if (std::exchange(member.absence, absence) == absence) return;
  member.has_changed = member.has_news = true;
  if (!absence && wall_time_ms() - member.woken_ms > 5 * time_to_wake_.count()) member.wake_tries = 0;
}

bool Fleet::is_waking(const Member& member) const {
  return member.woken_ms >= member.seen_ms && wall_time_ms() - member.woken_ms < time_to_wake_.count();
}

void Fleet::watch(const std::stop_token& stop) {
  for (auto next_save = Clock::now() + time_between_saves; !stop.stop_requested();) {
    pause(time_between_reviews, stop);
    try {
      if (!stop.stop_requested())
        coordinator_.inspect([this](const Scheduler& scheduler) { review(scheduler); });
      const bool saves_all = stop.stop_requested() || Clock::now() >= next_save;
      if (saves_all) next_save = Clock::now() + time_between_saves;
      save(!saves_all);
    } catch (const Error&) {
      // The coordinator reports a database that fails.
    }
  }
}

// Just after the master's start, all workers are offline through no fault of theirs.
void Fleet::review(const Scheduler& scheduler) {
  const auto& workers = scheduler.roster().all();
  const std::scoped_lock lock(mutex_);
  std::erase_if(members_, [&](const auto& entry) { return !workers.contains(entry.first); });
  for (const auto& [id, worker] : workers) {
    Member& member = members_[id];
    if (worker.online) {
      if (!scheduler.book().attempts_of(id).empty() && !member.absence) member.wake_tries = 0;
    } else if (scheduler.book().now() - worker.last_call >= settings_.lease_timeout) {
      member.orders.clear();
      if (!member.absence && wall_time_ms() - member.seen_ms >= settings_.lease_timeout.count() / 2)
        mark(member, Absence::silent);
    }
  }
  wake_for_work(scheduler);
}

void Fleet::save(bool only_news) {
  std::map<WorkerId, Presence> changed;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [id, member] : members_) {
      if (!(only_news ? member.has_news : member.has_changed)) continue;
      changed.emplace(id, static_cast<const Presence&>(member));
      member.has_changed = member.has_news = false;
    }
  }
  if (changed.empty()) return;
  try {
    coordinator_.write([&](store::Database& database) {
      for (const auto& [id, presence] : changed) store::save_presence(database, id, presence);
    });
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, presence] : changed) members_[id].has_changed = true;
  }
}

// Machines that are on their way take their part of the work first. Of the others, those that sleep are
// likeliest to answer.
void Fleet::wake_for_work(const Scheduler& scheduler) {
  std::multimap<std::optional<Absence>, const Worker*> candidates;
  for (const auto& [id, worker] : scheduler.roster().all()) {
    const Member& member = members_.at(id);
    if (!member.wake || !would_compute(worker, scheduler.book().now())) continue;
    if (is_waking(member)) {
      candidates.emplace(std::nullopt, &worker);
    } else if (is_due_for_waking(member, wall_time_ms(), time_to_wake_)) {
      candidates.emplace(member.absence, &worker);
    }
  }
  if (candidates.empty()) {
    waiting_work_ = {};
    return;
  }
  waiting_work_.look(scheduler, settings_.poll_time());
  for (const auto& [absence, worker] : candidates) {
    if (waiting_work_.is_empty()) return;
    if (absence && errands_for(scheduler, *worker).empty()) continue;
    if (!waiting_work_.set_aside_for(scheduler, *worker) || !absence) continue;
    send_errands(scheduler, *worker);
    log::info("work waits, so worker {} ({}) is being woken: try {} of {}", worker->id,
              worker->offer.profile.name, ++members_.at(worker->id).wake_tries, most_wake_tries);
  }
}

std::vector<Errand> Fleet::errands_for(const Scheduler& scheduler, const Worker& sleeper) const {
  std::vector<Whereabouts> awake;
  for (const auto& [id, member] : members_) {
    if (!member.load || member.absence || member.orders.size() >= most_wake_orders) continue;
    const auto worker = scheduler.roster().all().find(id);
    if (worker != scheduler.roster().all().end() && worker->second.online)
      awake.push_back({id, &worker->second.offer.profile.machine, &member});
  }
  return errands_to_wake({sleeper.id, &sleeper.offer.profile.machine, &members_.at(sleeper.id)}, awake);
}

bool Fleet::send_errands(const Scheduler& scheduler, const Worker& sleeper) {
  const std::vector<Errand> errands = errands_for(scheduler, sleeper);
  if (errands.empty()) return false;
  std::set<std::string> senders;
  for (const auto& [sender, order] : errands) {
    std::vector<WakeOrder>& orders = members_.at(sender).orders;
    if (std::ranges::count(orders, order) == 0) orders.push_back(order);
    senders.insert(scheduler.roster().at(sender).offer.profile.name);
  }
  Member& member = members_.at(sleeper.id);
  member.woken_ms = wall_time_ms();
  member.woken_by = fmt::format("{}", fmt::join(senders, " and "));
  member.has_changed = member.has_news = true;
  return true;
}

// The scheduler takes a machine for online until its lease runs out, even if it has said that it sleeps.
void Fleet::wake(const Scheduler& scheduler, WorkerId id) {
  if (!scheduler.roster().all().contains(id)) return;
  const Worker& worker = scheduler.roster().at(id);
  const std::scoped_lock lock(mutex_);
  const Member& member = members_[id];
  if ((worker.online && !member.absence) || send_errands(scheduler, worker)) return;
  throw conflict("worker {} ({}) cannot be woken: {}", id, worker.offer.profile.name,
                 obstacle_to_waking(member));
}

void Fleet::complete(WorkerStatus& status, const Scheduler& scheduler, bool for_admin) const {
  const Worker& worker = scheduler.roster().at(status.id);
  const std::scoped_lock lock(mutex_);
  const auto found = members_.find(status.id);
  if (found == members_.end()) return;
  const Member& member = found->second;
  if (member.seen_ms > 0) status.last_seen = store::format_timestamp(member.seen_ms / 1000);
  if (member.absence == Absence::asleep) status.state = WorkerState::offline;
  const bool is_offline = status.state == WorkerState::offline;
  if (is_offline) status.absence = member.absence;
  if (status.absence == Absence::silent && worker.mode != scheduler::Mode::disabled) {
    status.problems.push_back(
        {TroubleKind::silent,
         fmt::format("it went silent{} without a word: it has crashed, or lost power or its network",
                     member.seen_ms > 0 ? fmt::format(" {} ago", time_since(member.seen_ms)) : "")});
  }
  if (!for_admin) return;

  if (!member.address.empty()) status.address = member.address;
  std::ranges::transform(member.networks, std::back_inserter(status.own_addresses), &NetworkPlace::address);
  if (is_offline) return describe_waking(status, scheduler);
  status.load = member.load;
  const auto free_bytes = member.load ? member.load->free_disk_bytes : std::nullopt;
  if (const auto least = std::max(member.disk_reserve_bytes, least_free_disk_bytes);
      free_bytes && *free_bytes < least) {
    status.problems.push_back({TroubleKind::disk, fmt::format("its disk has only {} free, and needs {}",
                                                              format_size(*free_bytes), format_size(least))});
  }
}

Explanation Fleet::mention_waking(Explanation explanation, const Scheduler& scheduler,
                                  const scheduler::Job& job) const {
  if (job.paused || job.offered() == 0 || scheduler.book().packs_allowed(job) == 0) return explanation;
  const std::scoped_lock lock(mutex_);
  const auto waking = std::ranges::count_if(members_, [&](const auto& entry) {
    if (!entry.second.absence || !is_waking(entry.second)) return false;
    const auto worker = scheduler.roster().all().find(entry.first);
    return worker != scheduler.roster().all().end() && !unmet_need(job.terms(), worker->second.offer);
  });
  if (waking == 0) return explanation;
  return {true, fmt::format("{}; {} that can run it {} being woken", explanation.reason,
                            counted(waking, "machine"), waking == 1 ? "is" : "are")};
}

void Fleet::describe_waking(WorkerStatus& status, const Scheduler& scheduler) const {
  const Member& member = members_.at(status.id);
  if (!member.wake) return;
  const Worker& worker = scheduler.roster().at(status.id);
  status.can_wake = !errands_for(scheduler, worker).empty();
  if (is_waking(member)) {
    status.waking = "it is being woken by " + member.woken_by;
  } else if (member.wake_tries >= most_wake_tries) {
    status.waking = fmt::format("it was woken for work {} times and has not computed, so that has ended",
                                member.wake_tries);
    if (worker.mode != scheduler::Mode::disabled) {
      status.problems.push_back(
          {TroubleKind::not_woken, *status.waking + ": check Wake-on-LAN in its firmware and network card"});
    }
  } else if (member.woken_ms >= member.seen_ms) {
    status.waking =
        fmt::format("it did not wake when {} called it {} ago", member.woken_by, time_since(member.woken_ms));
  } else if (!status.can_wake) {
    status.waking = "it cannot be woken: " + obstacle_to_waking(member);
  }
}

}  // namespace traygrid::fleet
