#include "kernels/cryoem/refine/planning.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/particles/half_sets.hpp"
#include "kernels/cryoem/preparation/survey.hpp"
#include "kernels/cryoem/reference_checks.hpp"
#include "kernels/cryoem/refine/evidence.hpp"
#include "kernels/cryoem/refine/fsc_report.hpp"
#include "kernels/cryoem/refine/halves.hpp"
#include "kernels/cryoem/shares.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double jump_degrees = 10;
constexpr float least_deviations = 4;
constexpr std::size_t least_judged_particles = 32;  // Two halves of fewer have hardly a frequency in common.

struct Progress {
  Schedule schedule;
  double jumped = 0;
  std::int64_t shares = 0;
  std::int64_t abandoned_iterations = 0;  // These began from a finer reference than the images could add to.
};

class Refinement {
 public:
  Refinement(const PlanContext& context, Dataset dataset)
      : context_(context), dataset_(std::move(dataset)), box_(dataset_.box), options_(context.params, box_) {}

  Plan begin() {
    progress_.schedule = Schedule::first(options_, box_, options_.low_pass_radius);
    inspect_reference();
    write_values(context_.outputs, "weights", whitening_weights(dataset_, context_.inputs));
    plan_.figures["particles"] = static_cast<double>(dataset_.particles.size());
    if (options_.iterations) plan_.figures["iterations"] = *options_.iterations;
    plan_search();
    return finish();
  }

  Plan go_on() {
    progress_ = read_value<Progress>(context_.made, "progress");
    curves_ = read_values<float>(context_.made, "curves");
    if (context_.made.is_file(of_share("posed", 0))) take_poses();
    if (!context_.made.is_file("fsc")) {
      plan_merging();
      return finish();
    }
    Schedule& schedule = progress_.schedule;
    const Shells fsc = read_values<float>(context_.made, "fsc");
    const auto evidence = read_value<Evidence>(context_.made, "evidence");
    const double radius = evidence.radius;
    if (can_be_judged() && evidence.deviations > least_deviations) schedule.is_earned = 1;
    if (schedule.is_last != 0 && schedule.is_earned == 0) {
      if (can_be_judged() && schedule.searched_shells > static_cast<int>(options_.usual_low_pass_radius))
        return begin_coarser();
      refuse_or_disclaim();
    }
    publish_iteration(fsc, std::min(radius, resolved_radius(fsc)));
    if (schedule.is_last != 0) return plan_;
    progress_.schedule = progress_.schedule.next(options_, box_, radius, progress_.jumped);
    plan_search();
    return finish();
  }

 private:
  bool can_be_judged() const { return dataset_.particles.size() >= least_judged_particles; }
  double searched_angstroms() const { return box_.angstroms() / progress_.schedule.searched_shells; }

  void inspect_reference() {
    const std::string name = read_text(context_.params, "reference");
    Map map = read_map(context_.inputs, name, box_, read_reference_pixel(context_.params));
    if (whiten(map, dataset_.preparation)) plan_.warnings.push_back(whitening_warning(name));
    std::vector<Placement> placements;
    if (const auto placement = check_symmetry(context_.params, name, map, box_)) {
      placements.push_back(*placement);
      plan_.warnings.push_back(
          fmt::format("{} did not lie on the axes of {}, and was turned and moved onto them; "
                      "--no-symmetry-check takes it as it lies",
                      name, read_text(context_.params, "symmetry")));
    }
    write_values(context_.outputs, "placement", placements);
  }

  // Real particles may stop short of a fine --lowpass. They can still earn a resolution from the usual one.
  Plan begin_coarser() {
    plan_.warnings.push_back(
        fmt::format("the images added nothing to the reference beyond {:.3g} Å, so the refinement began "
                    "again from {:.3g} Å; give "
                    "that as --lowpass to save the time",
                    searched_angstroms(), box_.angstroms() / options_.usual_low_pass_radius));
    progress_.abandoned_iterations = progress_.schedule.iteration - 1;
    progress_.schedule = Schedule::first(options_, box_, options_.usual_low_pass_radius);
    if (options_.iterations)
      plan_.figures["iterations"] =
          static_cast<double>(progress_.abandoned_iterations + *options_.iterations);
    for (Particle& particle : dataset_.particles) particle.pose = {};
    plan_search();
    return finish();
  }

  void refuse_or_disclaim() {
    if (!can_be_judged()) {
      plan_.warnings.push_back(fmt::format(
          "{} particles are too few to measure a resolution, so none is given", dataset_.particles.size()));
      return;
    }
    const std::string verdict = fmt::format(
        "the images add nothing to the reference, so there is no resolution: beyond the {:.3g} Å that the "
        "poses were "
        "fitted to, the halves agree no better than noise, and the map only echoes the reference",
        searched_angstroms());
    if (!read_flag(context_.params, "no-resolution-check")) {
      throw bad_input(
          "{}. Check that the images show this particle, and the pixel size, the defocus and --contrast, or "
          "give more "
          "images; --no-resolution-check writes the map all the same",
          verdict);
    }
    plan_.warnings.push_back(verdict);
  }

  void plan_search() {
    const int nyquist = box_.nyquist();
    Sharing sharing{.result_bytes = 2 * Sums::bytes(Lattice::padded(box_.size, nyquist, true)),
                    .files = {"schedule", "weights", "placement"},
                    .inputs = maps_of(context_.params)};
    for (int half = 0; half < 2 && progress_.schedule.iteration > 1; ++half)
      sharing.files.push_back(of_half("reference", half));
    plan_.packs = share_out(dataset_, sharing, context_);
    progress_.shares = std::ssize(plan_.packs);
  }

  void plan_merging() {
    dataset_.save(context_.outputs, "box", {});
    plan_.packs = {
        merging_pack(static_cast<int>(progress_.shares), {of_half("sums", 0), of_half("sums", 1)},
                     {.files = {"box", "schedule", "placement"}, .inputs = maps_of(context_.params)})};
  }

  Plan finish() {
    dataset_.save(context_.outputs, "particles", dataset_.particles);
    write_value(context_.outputs, "progress", progress_);
    write_value(context_.outputs, "schedule", progress_.schedule);
    write_values(context_.outputs, "curves", curves_);
    plan_.keep = {"particles", "progress", "weights", "curves", "placement"};
    plan_.pack_memory_bytes = volume_work_bytes(box_.size, progress_.schedule.map_radius);
    return plan_;
  }

  void take_poses() {
    std::vector<Rotation> before;
    before.reserve(dataset_.particles.size());
    for (const Particle& particle : dataset_.particles) before.push_back(particle.pose.rotation);
    gather_posed(dataset_, static_cast<int>(progress_.shares), context_.made);
    if (context_.round == 2) Repairs::gather(static_cast<int>(progress_.shares), context_.made).report(plan_);
    double jumped = 0;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (degrees_between(before[i], dataset_.particles[i].pose.rotation, options_.symmetry) > jump_degrees)
        ++jumped;
    }
    progress_.jumped = jumped / static_cast<double>(before.size());
  }

  // Each output stands in the iteration's own folder. It also stands at the top, where the next iteration
  // replaces it, unless the job may yet fail for being noise.
  void publish_iteration(const Shells& fsc, double radius) {
    const auto iteration = static_cast<int>(progress_.abandoned_iterations + progress_.schedule.iteration);
    const bool is_earned = progress_.schedule.is_earned != 0;
    const bool is_result = is_earned || progress_.schedule.is_last != 0;
    Outputs& outputs = context_.outputs;
    std::vector<Plan::Output> files{publish_text("fsc.csv", fsc_csv(fsc, box_), outputs)};
    for (const std::string& raw : {of_half("half", 0), of_half("half", 1), std::string("map")}) {
      const Map map = read_values<float>(context_.made, raw);
      files.push_back(publish_map(raw + ".mrc", raw, map, box_, outputs));
      if (raw == "map" && is_result) plan_.outputs.push_back(preview_map(map, box_, outputs));
    }
    for (const Plan::Output& file : files) {
      if (is_result) plan_.outputs.push_back(file);
      plan_.outputs.push_back({fmt::format("iterations/{:03}/{}", iteration, file.name), file.parts});
    }

    curves_.insert(curves_.end(), fsc.begin(), fsc.end());
    std::vector<Shells> curves;
    for (auto first = curves_.begin(); first != curves_.end(); first += std::ssize(fsc))
      curves.emplace_back(first, first + std::ssize(fsc));
    plan_.outputs.push_back(publish_text(
        "fsc.svg", fsc_svg(curves, box_, is_earned ? std::optional(radius) : std::nullopt), outputs));
    if (progress_.schedule.is_last != 0) {
      write_posed_star(context_.inputs, read_text(context_.params, "particles"), dataset_, {.half = true},
                       outputs, "refined.star");
      plan_.outputs.push_back({"refined.star", {"refined.star"}});
    }

    plan_.figures["iteration"] = iteration;
    plan_.figures["searched_to_angstroms"] = std::round(100 * searched_angstroms()) / 100;
    if (is_earned) plan_.figures["resolution_angstroms"] = std::round(100 * box_.angstroms() / radius) / 100;
  }

  const PlanContext& context_;
  Dataset dataset_;
  Box box_;
  RefineOptions options_;
  Progress progress_;
  std::vector<float> curves_;  // The FSC of each iteration.
  Plan plan_;
};

bool has_both_halves(const Dataset& dataset) {
  const auto in_first = std::ranges::count(dataset.particles, 0, &Particle::half);
  return in_first > 0 && in_first < std::ssize(dataset.particles);
}

}  // namespace

std::vector<std::string> maps_of(const Params& params) {
  std::vector<std::string> maps{read_text(params, "reference")};
  if (const auto mask = find_param<std::string>(params, "mask")) maps.push_back(*mask);
  return maps;
}

ParticleFile read_refinement_input(const Params& params, const Files& inputs) {
  const std::string name = read_text(params, "particles");
  ParticleFile file = read_particles(params, inputs);
  Dataset& dataset = file.dataset;
  if (!has_both_halves(dataset)) {
    throw bad_input(
        "{} has no particle for half {}: a refinement needs two halves, so give all particles, or take "
        "the column rlnRandomSubset out",
        name, 2 - dataset.particles[0].half);
  }
  for (const std::string& map : maps_of(params)) {
    const ReferenceFit fit = fit_map(inputs, map, dataset.box, read_reference_pixel(params));
    if (!fit.warning.empty()) file.warnings.push_back(fit.warning);
  }
  [[maybe_unused]] const RefineOptions checked(params, dataset.box);
  for (Particle& particle : dataset.particles) particle.pose = {};
  return file;
}

Plan plan_refinement(const PlanContext& context) {
  if (context.round > 1) return Refinement(context, Dataset::load(context.made, "particles")).go_on();
  ParticleFile file = read_refinement_input(context.params, context.inputs);
  if (!read_flag(context.params, "no-regrouping")) separate_halves(file, context.inputs);
  if (!has_both_halves(file.dataset)) {
    throw bad_input(
        "all rows of {} are copies of one particle or segments of one tube, so no two halves are "
        "independent: give "
        "more particles, or --no-regrouping",
        read_text(context.params, "particles"));
  }
  survey_images(file, Use::search, context.params, context.inputs);
  const std::uint64_t map_bytes = file.dataset.box.voxels() * sizeof(float);
  Plan plan = Refinement(context, std::move(file.dataset)).begin();
  plan.output_bytes = map_bytes;
  plan.warnings.insert(plan.warnings.begin(), file.warnings.begin(), file.warnings.end());
  return plan;
}

}  // namespace traygrid::cryoem
