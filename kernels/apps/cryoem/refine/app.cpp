// A refinement's plan steps. In each iteration the shares are searched, and the halves of their sums
// compared.
#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/refine/costs.hpp"
#include "kernels/apps/cryoem/refine/inputs.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double jump_degrees = 10;
constexpr float least_deviations = 4;
constexpr std::size_t dense_images_a_pixel =
    16;  // Sums are dense with so many for each pixel of the box's side.
constexpr std::size_t least_judged_particles = 32;  // Two halves of fewer have hardly a frequency in common.

// Returns the share of the particles that have turned far.
double take_poses(const tg::Plan& plan, const tg::Results<Search>& shares, Dataset& dataset) {
  std::vector<Rotation> before;
  before.reserve(dataset.particles.size());
  for (const Particle& particle : dataset.particles) before.push_back(particle.pose.rotation);
  adopt_poses(plan, shares.each(&Search::Result::posed), dataset);
  const std::vector<Rotation> symmetry = read_symmetry(plan.params());
  double jumped = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    jumped += degrees_between(before[i], dataset.particles[i].pose.rotation, symmetry) > jump_degrees ? 1 : 0;
  return jumped / static_cast<double>(before.size());
}

struct Refinement {
  Setting setting;
  bool is_sorted_by_halves = false;
  tg::Shared<Shells> weights;
  tg::Shared<Dataset> particles;
  std::vector<tg::Curve> curves;  // Each iteration has its FSC here, from shell 1.
  int abandoned_iterations = 0;   // These began from a finer reference than the images could add to.
  bool has_reported_repairs = false;

  tg::Next iterate(tg::Plan& plan, const Dataset& dataset,
                   const std::array<tg::Shared<Reference>, 2>& references = {}) {
    const Box& box = setting.box;
    const std::size_t count = dataset.particles.size();
    Sharing sharing{
        cost_of_iteration(setting, count, read_symmetry(plan.params()).size(), is_sorted_by_halves)};
    if (!references[0]) sharing.inputs = maps_of(plan.params());
    const auto search = [&](const tg::Lot& lot) {
      Search stage{share_of(dataset, sharing, lot), setting, weights};
      for (const Particle& particle : stage.share.dataset.particles)
        stage.references.at(particle.half) = references.at(particle.half);
      return stage;
    };
    Compare compare{setting};
    if (plan.has_option("mask")) compare.mask = {{plan.option("mask")}};
    particles = plan.share(dataset);
    plan.need_memory(volume_work_bytes(box.size, setting.schedule.map_radius) +
                     Sums::bytes(setting.lattice()));
    return plan.map(plan.deal(static_cast<std::int64_t>(count), sharing.cost), search)
        .reduce(compare)
        .then(*this);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<Search>& shares, const tg::Results<Compare>& compared) {
    using Maps = Compare::Result;
    Schedule& schedule = setting.schedule;
    const RefineOptions options(plan.params(), setting.box);
    Dataset dataset = plan.load(particles);
    const double jumped = take_poses(plan, shares, dataset);
    if (!std::exchange(has_reported_repairs, true))
      plan.sum(shares.each(&Search::Result::repairs)).report(plan);

    const Evidence evidence = plan.load(compared.only(&Maps::evidence));
    const bool can_be_judged = dataset.particles.size() >= least_judged_particles;
    if (can_be_judged && evidence.deviations > (setting.has_tight_sums() ? 2.0F : 1.0F) * least_deviations)
      schedule.is_earned = 1;
    if (schedule.is_last != 0 && schedule.is_earned == 0) {
      if (!can_be_judged) {
        plan.warn(fmt::format("{} particles are too few to measure a resolution, so none is given",
                              dataset.particles.size()));
      } else if (schedule.searched_shells > static_cast<int>(options.usual_low_pass_radius)) {
        return begin_coarser(plan, options, dataset);
      } else {
        refuse_or_disclaim(plan);
      }
    }
    publish_iteration(plan, compared, evidence);
    if (schedule.is_last == 0) {
      schedule = schedule.next(options, setting.box, evidence.radius, jumped);
      return iterate(plan, dataset, {compared.only(&Maps::reference1), compared.only(&Maps::reference2)});
    }
    write_posed_star(plan.inputs(), plan.option("particles"), dataset, {.half = true}, plan.outputs(),
                     "star");
    plan.add_output("refined.star", "star");
    return plan.done();
  }

  double searched_angstroms() const { return setting.box.angstroms() / setting.schedule.searched_shells; }

  // Real particles may stop short of a fine --lowpass. They can still earn a resolution from the usual one.
  tg::Next begin_coarser(tg::Plan& plan, const RefineOptions& options, Dataset& dataset) {
    plan.warn(
        fmt::format("the images added nothing to the reference beyond {:.3g} Å, so the refinement began "
                    "again from {:.3g} Å; "
                    "give that as --lowpass to save the time",
                    searched_angstroms(), setting.box.angstroms() / options.usual_low_pass_radius));
    abandoned_iterations = setting.schedule.iteration - 1;
    setting.schedule = Schedule::first(options, setting.box, options.usual_low_pass_radius);
    if (options.iterations) plan.report("iterations", abandoned_iterations + *options.iterations);
    for (Particle& particle : dataset.particles) particle.pose = {};
    return iterate(plan, dataset);
  }

  void refuse_or_disclaim(tg::Plan& plan) const {
    const std::string verdict = fmt::format(
        "the images add nothing to the reference, so there is no resolution: beyond the {:.3g} Å that the "
        "poses "
        "were fitted to, the halves agree no better than noise, and the map only echoes the reference",
        searched_angstroms());
    if (plan.option<bool>("no-resolution-check")) return plan.warn(verdict);
    throw bad_input(
        "{}. Check that the images show this particle, and the pixel size, the defocus and --contrast, or "
        "give "
        "more images; --no-resolution-check writes the map all the same",
        verdict);
  }

  // Each output stands in the iteration's own folder. It also stands at the top, where the next iteration
  // replaces it, unless the job may yet fail for being noise.
  void publish_iteration(tg::Plan& plan, const tg::Results<Compare>& compared, const Evidence& evidence) {
    using Maps = Compare::Result;
    const Box& box = setting.box;
    const int iteration = abandoned_iterations + setting.schedule.iteration;
    const bool is_earned = setting.schedule.is_earned != 0;
    const bool is_result = is_earned || setting.schedule.is_last != 0;
    const auto names = [&](const std::string& name) {
      const std::string kept = fmt::format("iterations/{:03}/{}", iteration, name);
      return is_result ? std::vector{name, kept} : std::vector{kept};
    };
    publish_map(plan, names("half1.mrc"), compared.only(&Maps::half1), box);
    publish_map(plan, names("half2.mrc"), compared.only(&Maps::half2), box);
    const Map map = publish_map(plan, names("map.mrc"), compared.only(&Maps::map), box);
    if (is_result) preview_map(plan, map, box);

    const Shells fsc = plan.load(compared.only(&Maps::fsc));
    std::string table = "resolution,fsc\n";
    for (int shell = 1; shell < std::ssize(fsc); ++shell)
      table += fmt::format("{:.4f},{:.6f}\n", box.angstroms() / shell, fsc[shell]);
    for (const std::string& name : names("fsc.csv")) plan.write_output(name, table);

    const double angstroms = box.angstroms() / std::min<double>(evidence.radius, resolved_radius(fsc));
    curves.push_back({{fsc.begin() + 1, fsc.end()}, 1 / box.angstroms(), 1 / box.angstroms()});
    const std::string title =
        fmt::format("Fourier shell correlation of the halves: {} at iteration {}",
                    is_earned ? fmt::format("{:.2f} Å", angstroms) : "no resolution", curves.size());
    plan.write_output("fsc.svg", tg::Chart{title, "Resolution, Å", "FSC", curves, {fsc_threshold}, true});
    plan.report("iteration", iteration);
    plan.report("searched_to_angstroms", std::round(100 * searched_angstroms()) / 100);
    if (is_earned) plan.report("resolution_angstroms", std::round(100 * angstroms) / 100);
  }
};

// Says what the packs will correct in the reference, and returns how they are to turn it.
std::optional<Placement> inspect_reference(tg::Plan& plan, const Dataset& dataset) {
  const std::string name = plan.option("reference");
  Map map = read_map(plan.inputs(), name, dataset.box, read_reference_pixel(plan.params()));
  if (whiten(map, dataset.preparation)) plan.warn(whitening_warning(name));
  const auto placement = check_symmetry(plan.params(), name, map, dataset.box);
  if (placement) {
    plan.warn(
        fmt::format("{} did not lie on the axes of {}, and was turned and moved onto them; "
                    "--no-symmetry-check takes it as it lies",
                    name, plan.option("symmetry")));
  }
  return placement;
}

struct Refine {
  static tg::Description describe() { return describe_refine(); }

  static std::vector<std::string> check(const tg::Step& step) {
    std::vector<std::string> files =
        files_of(step.option("particles"), read_refinement_input(step.params(), step.inputs()).dataset);
    std::ranges::copy(maps_of(step.params()), std::back_inserter(files));
    return files;
  }

  static tg::Next begin(tg::Plan& plan) {
    ParticleFile file = prepare_refinement_input(plan.params(), plan.inputs());
    Dataset& dataset = file.dataset;
    const RefineOptions options(plan.params(), dataset.box);
    plan.warn(file.warnings);
    plan.report("particles", dataset.particles.size());
    if (options.iterations) plan.report("iterations", *options.iterations);
    plan.expect_output(dataset.box.voxels() * sizeof(float));
    const Setting setting{
        dataset.box, Schedule::first(options, dataset.box, options.low_pass_radius),
        inspect_reference(plan, dataset),
        dataset.particles.size() * options.symmetry.size() >= dense_images_a_pixel * dataset.box.size};
    const tg::Shared weights = plan.share(whitening_weights(dataset, plan.inputs()));
    return Refinement{setting, sort_by_halves(dataset), weights}.iterate(plan, dataset);
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Refine)
