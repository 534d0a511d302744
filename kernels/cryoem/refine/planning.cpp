#include "kernels/cryoem/refine/planning.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/refine/fsc_report.hpp"
#include "kernels/cryoem/refine/halves.hpp"
#include "kernels/cryoem/shares.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double jump_degrees = 10;
constexpr std::string_view no_gain_warning =
    "the resolution got no further than the start's, so the map may only echo the reference: check the "
    "reference, the pixel "
    "size and the symmetry, and that the particles are white on black";

struct Progress {
  Schedule schedule;
  double jumped = 0;
  std::int64_t shares = 0;
};

class Refinement {
 public:
  Refinement(const PlanContext& context, Dataset dataset)
      : context_(context), dataset_(std::move(dataset)), box_(dataset_.box), options_(context.params, box_) {}

  Plan begin() {
    progress_.schedule = Schedule::first(options_, box_);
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
    const double radius = publish_iteration();
    if (progress_.schedule.is_last != 0) {
      if (radius <= options_.low_pass_radius + 1 && radius < box_.nyquist())
        plan_.warnings.emplace_back(no_gain_warning);
      return plan_;
    }
    progress_.schedule = progress_.schedule.next(options_, box_, radius, progress_.jumped);
    plan_search();
    return finish();
  }

 private:
  void plan_search() {
    const int nyquist = box_.nyquist();
    Sharing sharing{.result_bytes = 2 * Sums::bytes(Lattice::padded(box_.size, nyquist, true)),
                    .files = {"schedule", "weights"},
                    .inputs = maps_of(context_.params)};
    for (int half = 0; half < 2 && progress_.schedule.iteration > 1; ++half)
      sharing.files.push_back(of_half("reference", half));
    plan_.packs = share_out(dataset_, sharing, context_);
    progress_.shares = std::ssize(plan_.packs);
  }

  void plan_merging() {
    dataset_.save(context_.outputs, "box", {});
    plan_.packs = {merging_pack(static_cast<int>(progress_.shares), {of_half("sums", 0), of_half("sums", 1)},
                                {.files = {"box", "schedule"}, .inputs = maps_of(context_.params)})};
  }

  Plan finish() {
    dataset_.save(context_.outputs, "particles", dataset_.particles);
    write_value(context_.outputs, "progress", progress_);
    write_value(context_.outputs, "schedule", progress_.schedule);
    write_values(context_.outputs, "curves", curves_);
    plan_.keep = {"particles", "progress", "weights", "curves"};
    plan_.pack_memory_bytes = volume_work_bytes(box_.size, progress_.schedule.map_radius);
    return plan_;
  }

  void take_poses() {
    std::vector<Rotation> before;
    before.reserve(dataset_.particles.size());
    for (const Particle& particle : dataset_.particles) before.push_back(particle.pose.rotation);
    gather_posed(dataset_, static_cast<int>(progress_.shares), context_.made);
    double jumped = 0;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (degrees_between(before[i], dataset_.particles[i].pose.rotation, options_.symmetry) > jump_degrees)
        ++jumped;
    }
    progress_.jumped = jumped / static_cast<double>(before.size());
  }

  // Each output stands at the top, where the next iteration replaces it, and in the iteration's own folder.
  double publish_iteration() {
    const int iteration = progress_.schedule.iteration;
    Outputs& outputs = context_.outputs;
    const Shells fsc = read_values<float>(context_.made, "fsc");
    std::vector<Plan::Output> files{publish_text("fsc.csv", fsc_csv(fsc, box_), outputs)};
    for (const std::string& raw : {of_half("half", 0), of_half("half", 1), std::string("map")}) {
      const Map map = read_values<float>(context_.made, raw);
      files.push_back(publish_map(raw + ".mrc", raw, map, box_, outputs));
      if (raw == "map") plan_.outputs.push_back(preview_map(map, box_, outputs));
    }
    for (const Plan::Output& file : files) {
      plan_.outputs.push_back(file);
      plan_.outputs.push_back({fmt::format("iterations/{:03}/{}", iteration, file.name), file.parts});
    }

    curves_.insert(curves_.end(), fsc.begin(), fsc.end());
    std::vector<Shells> curves;
    for (auto first = curves_.begin(); first != curves_.end(); first += std::ssize(fsc))
      curves.emplace_back(first, first + std::ssize(fsc));
    plan_.outputs.push_back(publish_text("fsc.svg", fsc_svg(curves, box_), outputs));
    if (progress_.schedule.is_last != 0) {
      write_posed_star(context_.inputs, read_text(context_.params, "particles"), dataset_, {.half = true},
                       outputs, "refined.star");
      plan_.outputs.push_back({"refined.star", {"refined.star"}});
    }

    const double radius = resolved_radius(fsc);
    plan_.figures["iteration"] = iteration;
    plan_.figures["resolution_angstroms"] = std::round(100 * box_.angstroms() / radius) / 100;
    return radius;
  }

  const PlanContext& context_;
  Dataset dataset_;
  Box box_;
  RefineOptions options_;
  Progress progress_;
  std::vector<float> curves_;  // The FSC of each iteration.
  Plan plan_;
};

}  // namespace

std::vector<std::string> maps_of(const Params& params) {
  std::vector<std::string> maps{read_text(params, "reference")};
  if (const auto mask = find_param<std::string>(params, "mask")) maps.push_back(*mask);
  return maps;
}

ParticleFile read_refinement_input(const Params& params, const Files& inputs) {
  const std::string name = read_text(params, "particles");
  ParticleFile file = read_particle_file(inputs, name);
  Dataset& dataset = file.dataset;
  for (int half = 0; half < 2; ++half) {
    if (std::ranges::count(dataset.particles, half, &Particle::half) > 0) continue;
    throw bad_input(
        "{} has no particle for half {}: a refinement needs two halves, so give all particles, or take "
        "the column rlnRandomSubset out",
        name, half + 1);
  }
  for (const std::string& map : maps_of(params)) {
    if (const auto warning = check_map(inputs, map, dataset.box)) file.warnings.push_back(*warning);
  }
  [[maybe_unused]] const RefineOptions checked(params, dataset.box);
  for (Particle& particle : dataset.particles) particle.pose = {};
  return file;
}

Plan plan_refinement(const PlanContext& context) {
  if (context.round > 1) return Refinement(context, Dataset::load(context.made, "particles")).go_on();
  ParticleFile file = read_refinement_input(context.params, context.inputs);
  const std::uint64_t map_bytes = file.dataset.box.voxels() * sizeof(float);
  Plan plan = Refinement(context, std::move(file.dataset)).begin();
  plan.output_bytes = map_bytes;
  plan.warnings = file.warnings;
  return plan;
}

}  // namespace traygrid::cryoem
