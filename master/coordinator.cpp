#include "master/coordinator.hpp"

#include <algorithm>
#include <future>

#include "common/log.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds tick{100};
// A longer gap between two transactions means that the master itself stood still, which is no worker's fault.
constexpr std::chrono::milliseconds longest_tick{500};

store::Database open_database(const store::Address& address) {
  store::Database database(address, store::Database::Mode::writer);
  store::migrate(database);
  database.empty_log();  // The last run may have been killed just after a deletion.
  return database;
}

}  // namespace

Coordinator::Coordinator(const store::Address& database, scheduler::Settings settings)
    : database_(open_database(database)),
      core_(database_, settings, activity_, [](const std::string& warning) { log::warn("{}", warning); }),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Coordinator::steer(const scheduler::Order& order, const Change& also, const Change& first) {
  run([&] { core_.steer(order, also, first); });
}

void Coordinator::steer_by_plan(const Plan& plan, const std::function<bool(store::Database&)>& also) {
  run([&] {
    for (const scheduler::Order& order : plan(database_)) core_.steer(order);
    if (const auto refusal = refusal_of([&] { core_.rewrite(also); })) throw store::Failure(refusal->what());
  });
}

void Coordinator::watch(JobId job, std::chrono::milliseconds patience, std::function<void()> wake,
                        std::int64_t ended_packs) {
  post(core_.watch(job, patience, std::move(wake), ended_packs));
}

void Coordinator::sync(WorkerId worker, SyncRequest request, CoordinatorCore::SyncCallback reply) {
  post(core_.sync(worker, std::move(request), std::move(reply)));
}

void Coordinator::hang_up(WorkerId worker, std::int64_t sequence) {
  post({[this, worker, sequence] { core_.hang_up(worker, sequence); }});
}

void Coordinator::ask_to_relay(WorkerId worker, AttemptId attempt) {
  post({[this, worker, attempt] { core_.ask_to_relay(worker, attempt); }});
}

void Coordinator::post(Request request) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(request));
  }
  arrived_.notify_one();
}

void Coordinator::post_and_wait(std::function<void()> change) {
  const auto ended = std::make_shared<std::promise<std::optional<Error>>>();
  auto outcome = ended->get_future();
  post({std::move(change), [ended](const std::optional<Error>& error) { ended->set_value(error); }});
  if (const auto error = outcome.get()) throw Error(*error);
}

void Coordinator::work(const std::stop_token& stop) {
  Clock::duration uptime{};
  Clock::time_point last_start = Clock::now();
  for (bool failing = false, is_last = false; !is_last;) {
    std::vector<Request> batch;
    {
      std::unique_lock lock(mutex_);
      arrived_.wait_for(lock, stop, tick, [&] { return !queue_.empty(); });
      batch.swap(queue_);
    }
    is_last = batch.empty() && stop.stop_requested();
    if (is_last) batch.push_back({[this] { core_.store_compute_time(); }});

    const Clock::time_point start = Clock::now();
    uptime += std::min<Clock::duration>(start - std::exchange(last_start, start), longest_tick);
    const std::int64_t changed_before = database_.all_changed_rows();
    const auto failure =
        core_.transact(std::chrono::duration_cast<scheduler::Time>(uptime), std::move(batch));
    if (failure) {
      activity_.note_failed_commit();
      if (!failing && !is_last) log::warn("{}", failure->what());
    } else if (database_.all_changed_rows() != changed_before) {
      activity_.note_commit(Clock::now() - start);
    }
    failing = failure.has_value();
    erase_remnants_if_due();
  }
}

// All requests wait meanwhile, so this takes no more than a small part of the time.
void Coordinator::erase_remnants_if_due() {
  constexpr int rest_per_work = 20;
  const Clock::time_point start = Clock::now();
  if (start < next_erasure_ || !has_remnants_.exchange(false)) return;
  if (database_.empty_log()) database_.compact_if_small();
  if (!database_.empty_log()) has_remnants_ = true;
  next_erasure_ =
      start + std::max<Clock::duration>(std::chrono::seconds(1), rest_per_work * (Clock::now() - start));
}

}  // namespace traygrid
