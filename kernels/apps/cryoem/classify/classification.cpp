#include "kernels/apps/cryoem/classify/classification.hpp"

#include <algorithm>

#include "kernels/apps/cryoem/likelihood/weighted_sums.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int settling_iterations = 4;  // The last ones revive no class.
constexpr int free_shells = 3;          // The maps go so far past the search.
constexpr int least_classes_beside_junk = 4;
constexpr double junk_against_maps = 0.5;
constexpr double junk_against_images = 0.15;  // A particle may well have a view that no 2D class has.
constexpr double least_junk_share = 0.04;
constexpr std::size_t least_members_of_extra_classes = 100;

}  // namespace

Classification Classification::of_images(const tg::Plan& plan, Dataset& dataset,
                                         const ClassOptions& options) {
  for (Particle& particle : dataset.particles) {
    particle.half = particle.row % 2;
    particle.pose = {};
  }
  Classification classification{
      .options = options,
      .has_junk_class = options.classes > least_classes_beside_junk,
      .sorting = {dataset.box, options.search, false},
      .beliefs = Beliefs::first(whitening_weights(dataset, plan.inputs()), options.search.max_shift)};
  classification.set_out(Regrouping::dealing(classification.real_classes()));
  return classification;
}

Classification Classification::of_maps(const Dataset& dataset, const ClassOptions& options,
                                       const Beliefs& beliefs, tg::Shared<Map> mask) {
  const bool is_one = options.classes == 1;
  Classification classification{.options = options,
                                .has_junk_class = !is_one && beliefs.junk_share >= least_junk_share,
                                .sorting = {dataset.box, options.search, true},
                                .beliefs = beliefs,
                                .mask = std::move(mask)};
  if (is_one) classification.options.iterations = 1;
  const int wanted = classification.real_classes();
  const auto affordable = static_cast<int>(dataset.particles.size() / least_members_of_extra_classes);
  classification.set_out(Regrouping::dealing(wanted == 1 ? 1 : std::clamp(affordable, wanted, 2 * wanted)));
  return classification;
}

void Classification::set_out(Regrouping regrouping) {
  sorting.regrouping = std::move(regrouping);
  sorting.is_last = iteration == options.iterations;
  sorting.map_radius =
      sorting.is_last ? sorting.box.nyquist() : std::min(options.radius + free_shells, sorting.box.nyquist());
}

// 2D classes take in finer detail as they form. Maps share their poses, so all views are tried only now and
// then, for the images that differ most from the first map.
Scope Classification::scope(std::size_t particles) const {
  constexpr double degrees_per_radius = 120;
  constexpr double finest_degrees = 7.5;
  constexpr double degrees_for_maps = 12;
  constexpr int iterations_between_searches = 5;
  Scope scope{.radius = options.radius,
              .max_shift = options.search.max_shift / 3,
              .noise_stride = noise_stride_for(particles)};
  if (sorting.regrouping.keeps_junk)
    scope.junk_below = sorting.solid ? junk_against_maps : junk_against_images;
  if (iteration == 1) return scope;
  scope.classes = census.living();
  if (sorting.solid) {
    const int since_joining = iteration - joining_iteration();
    scope.kind = since_joining > 0 && since_joining % iterations_between_searches == 2 ? Scope::Kind::global
                                                                                       : Scope::Kind::local;
    scope.angle_step_degrees = degrees_for_maps;
    scope.has_poses = true;
    return scope;
  }
  scope.kind = Scope::Kind::global;
  scope.radius = std::min(options.radius, least_class_radius + (options.radius - least_class_radius) *
                                                                   (iteration - 1) / joining_iteration());
  scope.angle_step_degrees = std::max(degrees_per_radius / scope.radius, finest_degrees);
  if (iteration == 2) scope.max_shift = options.search.max_shift;
  return scope;
}

tg::Round<Sort, SolveClasses> Classification::round(tg::Plan& plan, const Dataset& dataset) const {
  const Scope scope = this->scope(dataset.particles.size());
  const Lattice lattice = sorting.lattice();
  Sharing sharing{cost_of_weighing(dataset, scope, options.search, sorting.solid, sorting.map_radius,
                                   lattice.classes * HalfSums::bytes_of_half(lattice))};
  const std::size_t points = lattice.points(lattice.classes);
  sharing.cost.seconds_each = transforming_seconds * static_cast<double>(points);
  sharing.cost.shared_bytes = sharing.cost.bytes_each / 8;
  sharing.cost.rounds = options.iterations;
  constexpr std::uint64_t copies = 4;  // The sums, the models, which are padded further, and the host's sums.
  plan.need_memory(volume_work_bytes(sorting.box.size, sorting.map_radius) +
                   copies * points * sum_floats * sizeof(float));
  const tg::Shared known = plan.share(beliefs);
  return map_shares<Sort>(plan, dataset, sharing, sorting, scope, known, maps)
      .reduce(SolveClasses{sorting, known, mask});
}

bool Classification::take(tg::Plan& plan, Dataset& dataset, const tg::Results<Sort>& shares,
                          const tg::Results<SolveClasses>& solved) {
  adopt_poses(plan, shares.each(&Sort::Result::posed), dataset);
  const Tally tally = plan.sum(shares.each(&Sort::Result::tally));
  if (iteration == 1) repairs = plan.sum(shares.each(&Sort::Result::repairs));
  // Before any search, the residuals are the whole images.
  if (iteration > 1 || !sorting.solid) beliefs = beliefs.after(tally);
  maps = solved.only(&SolveClasses::Result::references);
  census = plan.load(solved.only(&SolveClasses::Result::census));
  plan.report("iteration", iteration);
  plan.report("iterations", options.iterations);
  if (sorting.is_last) return true;
  ++iteration;
  if (iteration == options.iterations) {
    set_out(Regrouping::ordering(census, has_junk_class));
  } else if (iteration == joining_iteration() && sorting.solid) {
    set_out(Regrouping::joining(census, real_classes()));
  } else {
    set_out(iteration + settling_iterations <= options.iterations ? Regrouping::reviving(census)
                                                                  : Regrouping::keeping(census));
  }
  return false;
}

std::vector<float> Classification::scores() const {
  Census real = census;
  if (has_junk_class) real.members.back() = real.details.back() = 0;
  return real.scores();
}

}  // namespace traygrid::cryoem
