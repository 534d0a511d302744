#include "kernels/apps/cryoem/refine/refinement.hpp"

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/likelihood/half_maps.hpp"
#include "kernels/apps/cryoem/likelihood/weighted_sums.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"

namespace traygrid::cryoem {
namespace {

constexpr float least_deviations = 4;
constexpr std::size_t dense_images_a_pixel =
    16;  // Sums are dense with so many for each pixel of the box's side.
constexpr std::size_t least_judged_particles = 32;  // Two halves of fewer have hardly a frequency in common.

Reference first_reference(const RefinementStart& start, const Setting& setting, double low_pass_radius) {
  constexpr int spread_shells = 6;  // By the filter's edge, and by a mask.
  const int radius = std::min(static_cast<int>(low_pass_radius) + spread_shells, setting.box.nyquist());
  const int size = least_box(setting.box.size, 2 * radius);
  const auto engine = make_cpu_engine(1);
  const Map blurred = start.map->in_box(size).filtered(low_pass(size, low_pass_radius - 1)).pixels(*engine);
  return Reference::of(*engine, confined(blurred, size, setting.options.search.particle_radius, start.mask),
                       size, radius);
}

// Where each stack belongs to one half, it puts those of the first half first. Nearly every pack then has one
// reference to fetch and one sum to return. Says whether it has.
bool sort_by_halves(Dataset& dataset) {
  const auto parts_a_stack = [](const Particle& one, const Particle& next) {
    return one.stack == next.stack && one.half != next.half;
  };
  if (std::ranges::adjacent_find(dataset.particles, parts_a_stack) != dataset.particles.end()) return false;
  std::ranges::stable_sort(dataset.particles, {}, &Particle::half);
  return true;
}

}  // namespace

Refinement Refinement::begin(tg::Plan& plan, Dataset& dataset, const RefineOptions& options,
                             const RefinementStart& start, Purpose purpose) {
  const Box& box = dataset.box;
  const bool is_dense =
      dataset.particles.size() * options.search.symmetry.size() >= dense_images_a_pixel * box.size;
  Refinement refinement{
      .setting = {box, Schedule::first(options, box, options.low_pass_radius), options, is_dense},
      .purpose = purpose,
      .beliefs = Beliefs::first(whitening_weights(dataset, plan.inputs()), options.search.max_shift)};
  refinement.is_sorted_by_halves = sort_by_halves(dataset);
  if (!start.mask.empty()) refinement.mask = plan.share(start.mask);
  if (!start.map) return refinement;
  const Setting& setting = refinement.setting;
  refinement.references.fill(plan.share(first_reference(start, setting, options.low_pass_radius)));
  if (setting.schedule.searched_shells > static_cast<int>(options.usual_low_pass_radius))
    refinement.coarser_reference = plan.share(first_reference(start, setting, options.usual_low_pass_radius));
  return refinement;
}

tg::Round<Search, Compare> Refinement::round(tg::Plan& plan, const Dataset& dataset) const {
  constexpr int usual_iterations = 8;
  constexpr double seconds_a_voxel = 8e-8;  // A pack makes the model of a reference, and clears its sums.
  const Schedule& schedule = setting.schedule;
  const Scope scope = schedule.scope(setting.options, dataset.particles.size());
  const int halves = is_sorted_by_halves ? 1 : 2;
  Sharing sharing{cost_of_weighing(dataset, scope, setting.options.search, true, schedule.map_radius,
                                   halves * HalfSums::bytes_of_half(setting.lattice()))};
  const Box least{least_box(setting.box.size, schedule.map_radius)};
  sharing.cost.seconds_each = halves * seconds_a_voxel * static_cast<double>(least.voxels());
  sharing.cost.shared_bytes = halves * Reference::bytes(schedule.searched_shells);
  sharing.cost.rounds = usual_iterations;
  const tg::Shared known = plan.share(beliefs);
  const auto search = [&](const tg::Lot& lot) {
    Search stage{share_of(dataset, sharing, lot), setting, scope, known};
    for (const Particle& particle : stage.share.dataset.particles)
      stage.references.at(particle.half) = references.at(particle.half);
    return stage;
  };
  plan.need_memory(volume_work_bytes(setting.box.size, schedule.map_radius) + Sums::bytes(setting.lattice()));
  return plan.map(plan.deal(std::ssize(dataset.particles), sharing.cost), search)
      .reduce(Compare{setting, mask});
}

bool Refinement::take(tg::Plan& plan, Dataset& dataset, const tg::Results<Search>& shares,
                      const tg::Results<Compare>& compared) {
  using Maps = Compare::Result;
  Schedule& schedule = setting.schedule;
  adopt_poses(plan, shares.each(&Search::Result::posed), dataset);
  const Tally tally = plan.sum(shares.each(&Search::Result::tally));
  if (schedule.iteration == 1) repairs = plan.sum(shares.each(&Search::Result::repairs));

  const Evidence evidence = plan.load(compared.only(&Maps::evidence));
  const bool can_be_judged = dataset.particles.size() >= least_judged_particles;
  if (can_be_judged && evidence.deviations > (setting.has_tight_sums() ? 2.0F : 1.0F) * least_deviations)
    schedule.is_earned = 1;
  if (schedule.is_last != 0 && !is_earned()) {
    if (!can_be_judged) {
      plan.warn(fmt::format("{} particles are too few to measure a resolution, so none is given",
                            dataset.particles.size()));
    } else if (coarser_reference) {
      begin_coarser(plan, dataset);
      return false;
    } else {
      refuse_or_disclaim(plan);
    }
  }
  map = compared.only(&Maps::map);
  if (purpose == Purpose::result) publish_iteration(plan, compared, evidence.radius);
  beliefs = beliefs.after(tally);
  if (schedule.is_last != 0) return true;
  schedule = schedule.next(setting.options, setting.box, evidence.radius, tally);
  references = {compared.only(&Maps::reference1), compared.only(&Maps::reference2)};
  return false;
}

// Real particles may stop short of a fine --lowpass. They can still earn a resolution from the usual one.
void Refinement::begin_coarser(tg::Plan& plan, Dataset& dataset) {
  const RefineOptions& options = setting.options;
  plan.warn(
      fmt::format("the images added nothing to the reference beyond {:.3g} Å, so the refinement began again "
                  "from {:.3g} Å; give that as --lowpass to save the time",
                  searched_angstroms(), setting.box.angstroms() / options.usual_low_pass_radius));
  abandoned_iterations = setting.schedule.iteration - 1;
  setting.schedule = Schedule::first(options, setting.box, options.usual_low_pass_radius);
  if (options.iterations) plan.report("iterations", abandoned_iterations + *options.iterations);
  references.fill(std::exchange(coarser_reference, {}));
  beliefs = Beliefs::first(beliefs.noise.weights, options.search.max_shift);
  for (Particle& particle : dataset.particles) particle.pose = {};
}

void Refinement::refuse_or_disclaim(tg::Plan& plan) const {
  const std::string verdict = fmt::format(
      "the images add nothing to the reference, so there is no resolution: beyond the {:.3g} Å that the "
      "poses were fitted to, the halves agree no better than noise, and the map only echoes the reference",
      searched_angstroms());
  if (plan.option<bool>("no-resolution-check")) return plan.warn(verdict);
  throw bad_input(
      "{}. Check that the images show this particle, and the pixel size, the defocus and --contrast, or give "
      "more images; --no-resolution-check writes the map all the same",
      verdict);
}

// Each output stands in the iteration's own folder. It also stands at the top, where the next iteration
// replaces it, unless the job may yet fail for being noise.
void Refinement::publish_iteration(tg::Plan& plan, const tg::Results<Compare>& compared, double free_radius) {
  using Maps = Compare::Result;
  const Box& box = setting.box;
  const Shells fsc = plan.load(compared.only(&Maps::fsc));
  const double radius = std::min(free_radius, resolved_radius(fsc));
  const int iteration = abandoned_iterations + setting.schedule.iteration;
  const bool is_result = is_earned() || setting.schedule.is_last != 0;
  const auto names = [&](const std::string& name) {
    const std::string kept = fmt::format("iterations/{:03}/{}", iteration, name);
    return is_result ? std::vector{name, kept} : std::vector{kept};
  };
  const std::vector<std::string> labels(is_earned() ? 0 : 1, std::string(unearned_label));
  publish_map(plan, names("half1.mrc"), compared.only(&Maps::half1), box, labels);
  publish_map(plan, names("half2.mrc"), compared.only(&Maps::half2), box, labels);
  const Map voxels = publish_map(plan, names("map.mrc"), map, box);
  if (is_result) preview_map(plan, voxels, box);

  std::string table = "resolution,fsc\n";
  for (int shell = 1; shell < std::ssize(fsc); ++shell)
    table += fmt::format("{:.4f},{:.6f}\n", box.angstroms() / shell, fsc[shell]);
  for (const std::string& name : names("fsc.csv")) plan.write_output(name, table);

  curves.push_back({{fsc.begin() + 1, fsc.end()}, 1 / box.angstroms(), 1 / box.angstroms()});
  const std::string reached =
      is_earned() ? fmt::format("{:.2f} Å", box.angstroms() / radius) : "no resolution";
  const std::string title =
      fmt::format("Fourier shell correlation of the halves: {} at iteration {}", reached, curves.size());
  plan.write_output("fsc.svg", tg::Chart{title, "Resolution, Å", "FSC", curves, {fsc_threshold}, true});
  plan.report("iteration", iteration);
  plan.report("searched_to_angstroms", std::round(100 * searched_angstroms()) / 100);
  if (is_earned()) plan.report("resolution_angstroms", std::round(100 * box.angstroms() / radius) / 100);
}

}  // namespace traygrid::cryoem
