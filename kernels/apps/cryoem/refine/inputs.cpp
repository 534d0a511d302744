#include "kernels/apps/cryoem/refine/inputs.hpp"

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/particles/half_sets.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/apps/cryoem/reference_checks.hpp"

namespace traygrid::cryoem {
namespace {

std::vector<std::string> maps_of(const Params& params) {
  std::vector<std::string> maps;
  for (const char* option : {"reference", "mask"}) {
    if (const auto name = find_param<std::string>(params, option)) maps.push_back(*name);
  }
  return maps;
}

}  // namespace

ParticleFile read_refinement_input(const tg::Step& step) {
  const Params& params = step.params();
  const Files& inputs = step.inputs();
  const std::string name = text_param(params, "particles");
  ParticleFile file = read_particles(params, inputs);
  Dataset& dataset = file.dataset;
  if (!has_both_halves(dataset)) {
    throw bad_input(
        "{} has no particle for half {}: a refinement needs two halves, so give all particles, or take the "
        "column rlnRandomSubset out",
        name, 2 - dataset.particles[0].half);
  }
  for (const std::string& map : maps_of(params)) {
    const ReferenceFit fit = fit_map(inputs, map, dataset.box, read_reference_pixel(params));
    if (!fit.warning.empty()) file.warnings.push_back(fit.warning);
  }
  [[maybe_unused]] const auto checked = RefineOptions::of(params, dataset.box);
  if (!is_set(params, "from-poses")) {
    for (Particle& particle : dataset.particles) particle.pose = {};
  } else if (!file.has_angles) {
    throw bad_input(
        "{} gives no rlnAngleRot, rlnAngleTilt and rlnAnglePsi: leave --from-poses out, and give --reference",
        name);
  }
  return file;
}

std::vector<tg::Option> with_refinement_options(std::vector<tg::Option> options) {
  options.insert(
      options.end(),
      {symmetry_option(), diameter_option(), max_shift_option(), precision_option(),
       tg::flag("no-regrouping",
                "take the halves from rlnRandomSubset, or else by turns, even where that parts copies"),
       tg::flag("no-resolution-check", "write the maps even if the images earn no resolution")});
  return with_preparation_options(std::move(options));
}

tg::Option reference_option() {
  return {.name = "reference", .type = TG_FILE, .placeholder = "MAP", .help = "the map to start from"};
}

tg::Option low_pass_option() {
  return tg::number(
      "lowpass", "ANGSTROM", {},
      "the resolution that the reference is first filtered to; by default 40, or a sixth of a smaller box");
}

std::vector<std::string> refinement_files(const tg::Step& step, const Dataset& dataset) {
  std::vector<std::string> files = files_of(step.option("particles"), dataset);
  std::ranges::copy(maps_of(step.params()), std::back_inserter(files));
  return files;
}

ParticleFile prepare_refinement_input(tg::Plan& plan) {
  const Params& params = plan.params();
  const Files& inputs = plan.inputs();
  ParticleFile file = read_refinement_input(plan);
  if (!is_set(params, "no-regrouping")) separate_halves(file, inputs);
  if (!has_both_halves(file.dataset)) {
    throw bad_input(
        "all rows of {} are copies of one particle or segments of one tube, so no two halves are "
        "independent: give more particles, or --no-regrouping",
        text_param(params, "particles"));
  }
  survey_images(file, Use::search, params, inputs);
  plan.warn(file.warnings);
  plan.report("particles", file.dataset.particles.size());
  plan.expect_output(file.dataset.box.voxels() * sizeof(float));
  return file;
}

RefinementStart read_refinement_start(tg::Plan& plan, const Dataset& dataset) {
  const Box& box = dataset.box;
  const auto read = [&](const char* option) {
    return plan.has_option(option)
               ? read_map(plan.inputs(), plan.option(option), box, read_reference_pixel(plan.params()))
               : Map();
  };
  RefinementStart start{.mask = read("mask")};
  Map map = read("reference");
  if (map.empty()) return start;
  const std::string name = plan.option("reference");
  if (whiten(map, dataset.preparation)) plan.warn(whitening_warning(name));
  if (const auto placement = check_symmetry(plan.params(), name, map, box)) {
    plan.warn(
        fmt::format("{} did not lie on the axes of {}, and was turned and moved onto them; "
                    "--no-symmetry-check takes it as it lies",
                    name, plan.option("symmetry")));
    map = place(map, box.size, *placement);
    if (!start.mask.empty()) start.mask = place(start.mask, box.size, *placement);
  }
  start.map = Spectrum::of_map(*make_cpu_engine(1), map, box.size);
  return start;
}

}  // namespace traygrid::cryoem
