// The coordinator's part in checks: their leases, their results, and what follows when a machine is shown
// wrong.
#include "master/coordinator/core.hpp"
#include "master/coordinator/reporting.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/store/checks.hpp"
#include "master/store/wrong_results.hpp"

namespace traygrid {

// A wrong machine is rare, so the store alone is set right, as for damage, once the scheduler's event is
// over.
void CoordinatorCore::store_checks(const std::vector<scheduler::CheckRecord>& records,
                                   std::span<const Result> results) {
  store::write_check_records(database_, records, results, last_attempt_);
  for (const scheduler::CheckRecord& record : records) {
    if (const auto* dispute = std::get_if<scheduler::CheckDisputed>(&record))
      announce({.notes = {dispute->description}, .changed_jobs = {dispute->check.job}});
    if (const auto* ended = std::get_if<scheduler::CheckEnded>(&record);
        ended != nullptr && ended->settles_dispute)
      announce({.changed_jobs = {ended->job}});
    if (const auto* machine = std::get_if<scheduler::WrongMachine>(&record)) {
      setbacks_.emplace_back([this, machine = *machine] {
        run_also([&](store::Database& database) { announce(store::take_back_results(database, machine)); });
        forget_scheduler();
        load_scheduler();
      });
    }
  }
}

std::optional<Lease> CoordinatorCore::load_check(const scheduler::CheckLease& lease) {
  std::optional<Lease> loaded = store::load_check_lease(database_, lease);
  if (!loaded)
    setbacks_.emplace_back([this, check = lease.check] { apply(scheduler_->on_check_lost(check)); });
  return loaded;
}

std::optional<scheduler::Report> CoordinatorCore::take_check_result(const scheduler::CheckLease& lease,
                                                                    Result& result) {
  const scheduler::Attempt attempt{.id = lease.attempt,
                                   .pack = scheduler_->checks().check_of(lease).pack(),
                                   .worker = lease.worker,
                                   .compares = !lease.rivals.empty()};
  if (!vet_result(database_, attempt, result)) return std::nullopt;
  if (!result.lost_blob.empty())
    result.outcome = Outcome::failed;  // A refusal would count as a disagreement.
  return report_of(database_, attempt, result, true);
}

}  // namespace traygrid
