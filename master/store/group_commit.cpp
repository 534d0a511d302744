#include "master/store/group_commit.hpp"

#include <future>

#include "common/log.hpp"

namespace traygrid::store {
namespace {

constexpr std::chrono::milliseconds tick{100};

std::optional<Error> refusal_of(const std::function<void()>& change) {
  try {
    change();
    return std::nullopt;
  } catch (const Failure&) {
    throw;
  } catch (const Error& refusal) {
    return refusal;
  }
}

}  // namespace

GroupCommit::GroupCommit(Database& database, Hooks hooks)
    : database_(database),
      hooks_(std::move(hooks)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void GroupCommit::post(std::function<void()> change, Completion done) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back({std::move(change), std::move(done)});
  }
  arrived_.notify_one();
}

void GroupCommit::run(std::function<void()> change) {
  const auto ended = std::make_shared<std::promise<std::optional<Error>>>();
  auto outcome = ended->get_future();
  post(std::move(change), [ended](const std::optional<Error>& error) { ended->set_value(error); });
  if (const auto error = outcome.get()) throw Error(*error);
}

void GroupCommit::work(const std::stop_token& stop) {
  bool failing = false;
  while (true) {
    std::vector<Entry> batch;
    {
      std::unique_lock lock(mutex_);
      arrived_.wait_for(lock, stop, tick, [&] { return !queue_.empty(); });
      batch.swap(queue_);
    }
    if (batch.empty() && stop.stop_requested()) return;

    const std::optional<Error> failure = transact(batch);
    if (failure && !failing) log::warn("{}", failure->what());
    failing = failure.has_value();
    for (const Completion& done : std::exchange(completions_, {})) done(failure);
    for (const Entry& entry : batch) entry.done(failure);
  }
}

std::optional<Error> GroupCommit::transact(std::vector<Entry>& batch) {
  const auto start = std::chrono::steady_clock::now();
  const std::int64_t changed_before = database_.all_changed_rows();
  try {
    database_.begin();
    hooks_.open();
    for (Entry& entry : batch) {
      // Even a refusal waits for the commit, for it may rest on an earlier change in the batch.
      if (auto refusal = refusal_of(entry.change)) {
        entry.done = [done = std::move(entry.done), refusal](const auto& failure) {
          done(failure ? failure : refusal);
        };
      }
    }
    database_.commit();
    if (database_.all_changed_rows() != changed_before)
      hooks_.stored(std::chrono::steady_clock::now() - start);
    return std::nullopt;
  } catch (const std::exception& error) {
    database_.roll_back();
    hooks_.discard();
    if (dynamic_cast<const InDoubt*>(&error) != nullptr)
      return unavailable("{}; the change may have been stored, so repeat it or look", error.what());
    return unavailable("{}; nothing was changed, so try again", error.what());
  }
}

}  // namespace traygrid::store
