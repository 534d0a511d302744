#include "kernels/apps/tomography/iterative/legs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "kernels/apps/tomography/corrections/field_of_view.hpp"
#include "kernels/apps/tomography/cut.hpp"
#include "kernels/apps/tomography/iterative/constants.h"
#include "kernels/apps/tomography/iterative/leg_files.hpp"

namespace traygrid::fbp {
namespace {

constexpr int most_legs = 20;
constexpr double most_state_bytes = 4e9;    // The master stores twice as much while a round runs.
constexpr double share_for_progress = 0.1;  // Of the job's time.

// One core takes about so long to project a pixel into one view or back, and for an iteration's sums.
constexpr double projecting_seconds = 5e-11;
constexpr double summing_seconds = 2e-9;
// It takes so long to decode a pixel of the scan.
constexpr double decoding_seconds = 5e-9;

double seconds_a_slice(const Rays& rays, const Solving& solving) {
  const double projections = static_cast<double>(rays.views()) * demands_of(solving.method).projections;
  return solving.iterations * static_cast<double>(rays.slices(1).pixels()) *
         (summing_seconds + projections * projecting_seconds);
}

// That of all slots which can be given a slice.
double joint_speed(const std::vector<tg::Slot>& slots, int slices) {
  double speed = 0;
  for (const tg::Slot& slot : std::span(slots).first(std::min<std::size_t>(slots.size(), slices)))
    speed += slot.speed;
  return speed;
}

Leg choose_legs(const Job& job, const Rays& rays, const tg::Pool& pool, std::size_t volumes) {
  constexpr double packs_in_long_job = 100;  // A shorter one ends before anybody asks how it is doing.
  constexpr double lone_slowness = 2;
  const Solving& solving = *job.options.solving;
  const int iterations = solving.iterations;
  if (!job.options.trials.empty()) return {.length = iterations};

  const int slices = job.slices().size();
  const std::vector<tg::Slot> slots = pool.slots();
  const double speed = joint_speed(slots, slices);
  const double seconds = slices * seconds_a_slice(rays, solving) / speed;
  const double state = slices * static_cast<double>(state_bytes(rays, solving.method));
  const double a_leg = pool.pack_seconds + 2 * state / pool.link_bytes_per_second +
                       static_cast<double>(rays.sinograms(slices).pixels()) * decoding_seconds / speed;
  const int legs = static_cast<int>(std::min<double>(1 + share_for_progress * seconds / a_leg, most_legs));
  if (legs > 1 && state * static_cast<double>(volumes) <= most_state_bytes)
    return {.length = divide_up(iterations, legs)};
  if (seconds < packs_in_long_job * pool.pack_seconds) return {.length = iterations};

  const double for_sample = lone_slowness * seconds_a_slice(rays, solving) / slots.front().speed;
  const double affordable = std::min(1.0, share_for_progress / 2 * seconds / for_sample);
  return {.length = static_cast<int>(std::ceil(affordable * iterations)), .is_sample = true};
}

// Slices share work in fours, and a GPU or many cores need several fours to be busy. But all slots must get
// some, and several packs each if they are to end together.
int choose_grain(int slices, double slice_seconds, const std::vector<tg::Slot>& slots) {
  constexpr double slices_a_core = 2;
  constexpr double packs_a_slot = 4;
  constexpr double longest_seconds = 30;
  const auto count = static_cast<double>(slots.size());
  if (slices < sharing_slices * std::ssize(slots)) return 1;
  const double speed = slots[slots.size() / 2].speed;
  const double wanted = std::min({slices_a_core * speed, longest_seconds * speed / slice_seconds,
                                  slices / (count > 1 ? packs_a_slot * count : 1)});
  return sharing_slices *
         std::clamp(static_cast<int>(wanted) / sharing_slices, 1, slices_in_group / sharing_slices);
}

tg::Cost cost_of_leg(const Job& job, const Rays& rays, const Leg& leg, const tg::Pool& pool) {
  const Solving& solving = *job.options.solving;
  const int slices = job.slices().size();
  const double share = leg.is_sample ? 1 : static_cast<double>(leg.length) / solving.iterations;
  const double slice_seconds = share * seconds_a_slice(rays, solving);
  const int decoded_rows = job.scan.projections->block().rows;
  return {.core_seconds = slices * slice_seconds,
          .seconds_each = static_cast<double>(rays.sinograms(decoded_rows).pixels()) * decoding_seconds,
          .most_items = slices_that_fit({rays.views(), 1, rays.side}),
          .grain = choose_grain(slices, slice_seconds, pool.slots())};
}

std::vector<Range> slabs_of_round(const Job& job, const Progress& progress) {
  const int middle = job.slices().first + job.slices().size() / 2;
  return progress.leg.is_sample ? std::vector{Range{middle, middle + 1}}
                                : split(job.slices(), progress.slab_rows);
}

// The leg begins after so many iterations.
void plan_leg(const Job& job, Progress progress, int done, ScanPlan& plan) {
  Leg& leg = progress.leg;
  const int all = job.options.solving->iterations;
  leg.iterations = {done, std::min(done + leg.length, all)};
  const bool is_last = leg.iterations.end == all && !leg.is_sample;
  progress.stage = is_last ? Progress::Stage::reconstructing : Progress::Stage::iterating;
  plan.memory_bytes = leg.memory_bytes;
  if (leg.length < all && !leg.is_sample) {
    plan.report("iteration", done);
    plan.report("iterations", all);
  }

  const std::optional<Regrouping> regrouping = job.regrouping(progress);
  for (const Range slab : slabs_of_round(job, progress)) {
    std::vector<std::string> files = LegFiles::needed_for(slab, leg);
    if (regrouping) std::ranges::move(regrouping->pieces_of(job.rows_of(slab)), std::back_inserter(files));
    plan.add_pack(progress, slab, files);
  }
  if (!regrouping || is_last) return;
  std::set<std::string> pieces;
  for (const Range slab : split(job.slices(), progress.slab_rows))
    std::ranges::move(regrouping->pieces_of(slab), std::inserter(pieces, pieces.end()));
  for (const std::string& piece : pieces) plan.keep(piece);
}

}  // namespace

// What lies outside the field of view needs a place, or it would be heaped on the slice's rim. Opposite views
// of an offset axis need no stitching, but each fades out where the other takes over, lest that leave a ring.
Rays rays_of(const Job& job, const Coverage& coverage) {
  const int margin = coverage.is_padded ? (coverage.side + 3) / 4 : 0;
  Rays rays{coverage.side + 2 * margin, coverage.center, job.angles_used(coverage),
            std::vector<float>(job.shape.columns, 1)};
  if (coverage.side != job.shape.columns) {
    std::ranges::transform(Stitching(job.shape.columns, coverage.side, coverage.center).gains(),
                           rays.gains.begin(), [](float gain) { return std::sqrt(gain); });
  }
  return rays;
}

void schedule_legs(const Job& job, Progress& progress, const ScanPlan& plan) {
  const Rays rays = rays_of(job, progress.coverage);
  const tg::Pool pool = plan.pool();
  progress.leg = choose_legs(job, rays, pool, plan.siblings.count);
  progress.slab_rows = progress.regrouped_rows > 0 ? progress.regrouped_rows : job.slices().size();
  progress.thin_slabs_to(plan.pack_length(job.slices().size(), cost_of_leg(job, rays, progress.leg, pool)));
}

void plan_first_leg(const Job& job, Progress progress, ScanPlan& plan) {
  progress.leg.memory_bytes = plan.memory_bytes + solver_bytes(rays_of(job, progress.coverage),
                                                               job.options.method, progress.slab_rows);
  plan_leg(job, std::move(progress), 0, plan);
}

void plan_next_leg(const Job& job, Progress last, ScanPlan& plan) {
  report_residuals(job, last, plan);
  const int done = last.leg.is_sample ? 0 : last.leg.iterations.end;
  if (std::exchange(last.leg.is_sample, false)) last.leg.length = job.options.solving->iterations;
  plan_leg(job, std::move(last), done, plan);
}

void report_residuals(const Job& job, const Progress& last, ScanPlan& plan) {
  const std::vector<double> residuals =
      read_residuals(plan.made, slabs_of_round(job, last), last.leg.iterations.end);
  std::string table = "iteration,residual\n";
  for (std::size_t i = 0; i < residuals.size(); ++i) table += fmt::format("{},{:.6g}\n", i + 1, residuals[i]);
  plan.write_output("residuals.csv", table);
  const char* title = last.leg.is_sample ? "Residual of the middle slice" : "Residual of the volume";
  plan.write_output("residuals.svg",
                    tg::svg_of({title, "Iteration", "Share of the views' norm", {{residuals}}}));
  plan.report("residual", residuals.back());
  if (last.stage != Progress::Stage::reconstructing) return;
  plan.report("iteration", residuals.size());
  plan.report("iterations", residuals.size());
}

}  // namespace traygrid::fbp
