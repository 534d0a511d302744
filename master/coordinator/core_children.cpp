// Jobs that plans start. Whatever follows from a plan's order or from a job's end is done in the transaction
// that stores it, so a master that is killed leaves nothing half done. Only the store is changed, and the
// scheduler then takes the jobs anew from there, as it would after a restart.
#include "master/coordinator/core.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/store/children.hpp"
#include "master/store/job_views.hpp"
#include "master/store/renewals.hpp"
#include "master/store/retention.hpp"

namespace traygrid {
namespace {

template <typename Order>
concept OrderForJob = std::is_same_v<decltype(Order::job), JobId>;

std::string error_for_parent(const JobStatus& child) {
  const std::string step = fmt::format("its step {}, job {},", child.app, child.id);
  if (child.state == JobState::cancelled) return step + " was cancelled; a retry starts that step again";
  return fmt::format("{} failed: {}", step, child.error.value_or("no reason is known"));
}

}  // namespace

void CoordinatorCore::follow_families(const std::vector<scheduler::Record>& records) {
  for (const scheduler::Record& record : records) {
    const auto* result = std::get_if<scheduler::ResultRecord>(&record);
    if (result != nullptr && result->pack.is_plan() && result->state == PackState::done) {
      const scheduler::Job* job = scheduler_->book().find_job(result->pack.job);
      if (job != nullptr && job->waits_for_input) start_child(job->id());
    }
    const auto* job = std::get_if<scheduler::JobRecord>(&record);
    if (job != nullptr && job->has_family && has_ended(job->state)) see_to_family(job->id);
  }
}

// If the parent has begun again from its inputs, its earlier children go on, for other jobs may want them.
void CoordinatorCore::start_child(JobId parent) {
  std::optional<JobId> child;
  if (const auto refusal = refusal_of([&] { child = store::add_child(database_, parent); }))
    return apply(
        scheduler_->on_job_doomed(parent, fmt::format("it cannot start a job: {}", refusal->what())));
  if (!child) return;
  reload(parent);
  reload(*child);
}

void CoordinatorCore::see_to_family(JobId ended) {
  const JobStatus job = store::find_job(database_, ended).value();
  if (job.awaited_child && scheduler_->book().find_job(*job.awaited_child) != nullptr)
    apply(scheduler_->on_order(scheduler::Cancel{*job.awaited_child}));
  const scheduler::Job* parent = job.parent ? scheduler_->book().find_job(*job.parent) : nullptr;
  if (parent == nullptr || parent->terms().awaited_child != ended) return;
  if (job.state != JobState::done)
    return apply(scheduler_->on_job_doomed(*job.parent, error_for_parent(job)));
  store::take_child_results(database_, *job.parent, ended);
  reload(*job.parent);
}

void CoordinatorCore::pass_on_to_children(const scheduler::Order& order) {
  const auto pass_on = [this]<typename Order>(const Order& given) {
    if constexpr (OrderForJob<Order>) {
      for (Order own = given; const JobId child : store::family_of(database_, given.job).children) {
        own.job = child;
        apply(scheduler_->on_order(own));
      }
    }
  };
  std::visit(pass_on, order);
}

void CoordinatorCore::retry_child(JobId parent, JobId child) {
  const std::optional<JobState> state = store::state_of(database_, child);
  if (store::has_gone(database_, child) || state == JobState::cancelled || state == JobState::done)
    return start_child(parent);
  if (state == JobState::failed) store::renew_if_outdated(database_, child);
  apply(scheduler_->on_job_retried(store::reopen_failed_packs(database_, child)));
}

}  // namespace traygrid
